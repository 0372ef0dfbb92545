//! From a schema's TOML to its history.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::value::{Node, Parsed};
use super::weight::weight;
use super::{fields, migrate_from};
use crate::schema::model::Fit;
use crate::schema::model::Kind;
use crate::schema::model::{Change, History, Release, Slot, SlotKind, Snapshot};
use crate::schema::model::{EnumDef, Enumerant};
use crate::schema::model::{Op, Traits};
use crate::schema::model::{RELEASED, UNRELEASED};

const TOP_KEYS: &str = "dialect, module_versions, ops, enums, bits, reserved, next_id, release, \
    migrate_from, exact_operands, version_bumps";
const RELEASE_KEYS: &str = "name, tag, after, preview, frozen, migrated, module_versions, ops, \
    enums, bits, reserved, undefined, shadowed";

/// What a table holds for each op, slot and enumeration, and for each release before it.
const ENTRY_BYTES: usize = 32;

/// A release is written as a change, and stands for a whole table. `may_copy` is told the bytes of
/// what it repeats, and can stop the parse.
pub(crate) fn parse(text: &str, may_copy: &mut dyn FnMut(usize) -> bool) -> Parsed<History> {
    Node::document(text, |root| {
        let mut parser = Parser::default();
        let (mut releases, mut working) = (Vec::new(), Vec::new());
        let mut migrations = None;
        for field in root.entries()? {
            let history = &mut parser.history;
            match field.key {
                "dialect" => history.dialect = dialect_name(field)?,
                "exact_operands" => history.conventions.exact_operands = field.bool()?,
                "version_bumps" => history.conventions.version_bumps = field.bool()?,
                "next_id" => history.next_id = field.number()?,
                "migrate_from" => migrations = Some(field),
                "release" => releases = field.list(Ok)?,
                _ => working.push(field),
            }
        }
        if parser.history.dialect.is_empty() {
            return Err(root.mistake("a schema starts with `dialect = \"NAME\"`"));
        }
        for release in releases {
            parser.release(release)?;
            if !may_copy(std::mem::take(&mut parser.copied)) {
                return Err(release.mistake("the releases repeat too much"));
            }
        }
        if !working.is_empty() {
            parser.working_table(&working)?;
        }
        if parser.history.releases.is_empty() {
            return Err(root.mistake("the schema has no ops: list them under `[ops]`"));
        }
        if let Some(table) = migrations {
            parser.history.migrations = migrate_from::parse(&parser.history, table)?;
        }
        Ok(parser.history)
    })
}

fn dialect_name(field: Node<'_>) -> Parsed<String> {
    let name = field.string()?;
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
        return Err(field.mistake("a dialect's name is letters, digits, `-`, `_` and `.`"));
    }
    Ok(name)
}

#[doc(hidden)]
pub fn check_release_name(name: &str) -> Result<(), String> {
    if ["latest", RELEASED, UNRELEASED].contains(&name) {
        Err(format!("`{name}` has a meaning of its own, and cannot name a release"))
    } else if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_.+".contains(c)) {
        Err(format!("{name:?} cannot name a release: use letters, digits, `-`, `_`, `.` and `+`"))
    } else {
        Ok(())
    }
}

#[derive(Default)]
struct Parser {
    history: History,
    release_names: HashMap<String, usize>,
    /// By stable name.
    identities: HashMap<String, usize>,
    /// The last state of each identity on any branch, even if it has since been removed.
    last_states: Vec<Arc<Op>>,
    /// The table of release `base`, which the next release changes.
    table: Snapshot,
    base: Option<usize>,
    /// The bytes that the current release repeats from earlier ones.
    copied: usize,
    /// The current release spells out its revisions, so no later irmod can come to others.
    is_frozen: bool,
    /// The stable name of each op of the working table.
    working_names: HashMap<String, String>,
}

impl Parser {
    fn release(&mut self, node: Node<'_>) -> Parsed<()> {
        let parent = self.history.stable_tip();
        let mut release = Release { parent, at: node.at, ..Release::default() };
        let mut content = Vec::new();
        for field in node.entries()? {
            match field.key {
                "name" => (release.name, release.at) = (field.string()?, field.at),
                "tag" => release.tag = Some(field.string()?),
                "preview" => release.preview = field.bool()?,
                "frozen" => release.frozen = Some(field.string()?),
                "migrated" => release.migrated = Some(field.strings()?),
                "after" => {
                    let parent = self.release_names.get(field.str()?).copied();
                    let unknown = || field.mistake("no release above this one has that name");
                    release.parent = Some(parent.ok_or_else(unknown)?);
                }
                _ => content.push(field),
            }
        }
        let mut header = node;
        header.at = release.at;
        check_release_name(&release.name).map_err(|cause| header.mistake(cause))?;
        if self.release_names.insert(release.name.clone(), self.history.releases.len()).is_some() {
            return Err(header.mistake(format_args!("two releases are `{}`", release.name)));
        }
        self.is_frozen = release.frozen.is_some();
        self.content(&mut release, &content, RELEASE_KEYS)?;
        self.finish(release, header)
    }

    fn working_table(&mut self, content: &[Node<'_>]) -> Parsed<()> {
        let parent = self.history.stable_tip();
        let mut release = Release { parent, working: true, ..Release::default() };
        self.is_frozen = false;
        self.content(&mut release, content, TOP_KEYS)?;
        let Some(&ops) = content.iter().find(|field| field.key == "ops") else {
            return Err(content[0].mistake(format_args!("`{}` needs `[ops]`", content[0].key)));
        };
        // The working table is whole: what it leaves out is gone.
        let kept: HashSet<_> = release.enums.iter().map(|kept| kept.kind().to_owned()).collect();
        for gone in self.table.enums.values() {
            if !kept.contains(gone.kind()) {
                let empty = EnumDef::new(gone.kind(), gone.is_bits(), vec![]);
                release.enums.push(empty.following(gone).into());
            }
        }
        if release.slots.iter().all(|(kind, _)| *kind != SlotKind::Reserved) {
            release.slots.push((SlotKind::Reserved, Vec::new()));
        }
        (release.name, release.at) = (UNRELEASED.into(), ops.at);
        self.finish(release, ops)
    }

    /// Raises the revision of each op with an operand whose numbers have changed their meaning.
    fn revise_for_enums(&mut self, release: &mut Release) {
        let is_renumbered = |new: &&Arc<EnumDef>| {
            self.table.enums.get(new.kind()).is_some_and(|old| new.renumbering(old).is_some())
        };
        let kinds = release.enums.iter().filter(is_renumbered).map(|it| it.kind().to_owned());
        let kinds = self.with_their_users(kinds.collect());
        if kinds.is_empty() {
            return;
        }
        let places: HashMap<_, _> = release.changes.iter().map(|it| it.identity).zip(0..).collect();
        for identity in 0..self.table.ops.len() {
            let Some(before) = self.table.op(identity) else { continue };
            let place: Option<usize> = places.get(&identity).copied();
            let after = place.map_or(Some(before), |place| release.changes[place].op.as_ref());
            let is_affected = self.follows_enums(before, |kind| kinds.contains(kind));
            if let Some(after) = after.filter(|it| is_affected && it.revision == before.revision) {
                let mut op = Op::clone(after);
                op.revision = self.last_states[identity].revision.saturating_add(1);
                let change = self.record(op);
                match place {
                    Some(place) => release.changes[place] = change,
                    None => release.changes.push(change),
                }
            }
        }
    }

    /// Whether `op` has an operand of such a kind, and may take a new revision for that.
    fn follows_enums(&self, op: &Op, is_meant: impl Fn(&str) -> bool) -> bool {
        // A native file whose version does not follow the ops cannot tell two revisions apart.
        let is_fixed = op.id.is_some() && !self.history.conventions.version_bumps;
        !is_fixed && op.traits.operands.iter().any(|operand| is_meant(operand.kind()))
    }

    /// `kinds`, and each kind that has one of them among its values' parameters, at any depth.
    fn with_their_users(&mut self, mut kinds: Vec<String>) -> HashSet<String> {
        let mut users = HashMap::<&str, Vec<&str>>::default();
        for user in self.table.enums.values().filter(|_| !kinds.is_empty()) {
            self.copied += weight(user.enumerants());
            for parameter in user.enumerants().iter().flat_map(Enumerant::parameters) {
                users.entry(parameter.kind()).or_default().push(user.kind());
            }
        }
        let mut all = HashSet::default();
        while let Some(kind) = kinds.pop() {
            kinds.extend(users.remove(&*kind).into_iter().flatten().map(str::to_owned));
            all.insert(kind);
        }
        all
    }

    fn finish(&mut self, mut release: Release, node: Node<'_>) -> Parsed<()> {
        if !self.is_frozen {
            self.revise_for_enums(&mut release);
        }
        self.table.apply(&release);
        if self.table.ops.iter().all(Option::is_none) {
            return Err(node.mistake("this table has no ops"));
        }
        let Snapshot { ops, slots, enums, .. } = &self.table;
        let names = slots.iter().map(|slot| slot.name.len()).chain(enums.keys().map(String::len));
        self.copied += ENTRY_BYTES * (ops.len() + self.history.releases.len());
        self.copied += names.map(|len| ENTRY_BYTES + len).sum::<usize>();
        self.base = Some(self.history.releases.len());
        self.history.releases.push(release);
        Ok(())
    }

    fn content(&mut self, release: &mut Release, fields: &[Node<'_>], known: &str) -> Parsed<()> {
        if self.base != release.parent {
            self.table = self.history.snapshot(release.parent);
            let line = self.history.line(release.parent).into_iter();
            self.copied += line.map(|it| self.history.releases[it].changes.len()).sum::<usize>();
        }
        for &field in fields {
            match field.key {
                "module_versions" => release.versions = Some((versions(field)?, field.at)),
                "ops" if release.working => release.changes = self.working_ops(field)?,
                "ops" => {
                    let changes = field.entries()?.into_iter().map(|entry| self.change(entry));
                    release.changes = changes.collect::<Parsed<_>>()?;
                }
                "enums" | "bits" => {
                    for kind in field.entries()? {
                        let bits = field.key == "bits";
                        let before = self.table.enums.get(kind.key);
                        self.copied +=
                            before.map_or(0, |it| weight((it.enumerants(), &*it.retired)));
                        release.enums.push(self.enumeration(kind, bits, release.working)?.into());
                    }
                }
                key => match SlotKind::ALL.into_iter().find(|kind| kind.key() == key) {
                    Some(kind) => release.slots.push((kind, slots(kind, field)?)),
                    None => return Err(field.unknown_key(known)),
                },
            }
        }
        Ok(())
    }

    /// One line of a release, under the op's stable name.
    fn change(&mut self, entry: Node<'_>) -> Parsed<Change> {
        let known = self.identities.get(entry.key).copied();
        let before = known.and_then(|identity| self.table.op(identity));
        if !entry.is_table() {
            check_removal(entry, before.is_some())?;
            return Ok(Change::tombstone(known.unwrap_or_default(), entry.key));
        }
        let mut op = match before {
            Some(before) => Op::clone(before),
            None => Op::new(fields::name(entry, entry.key)?, None, entry.at, Traits::default()),
        };
        fields::patch_op(&mut op, entry, false)?;
        Ok(self.record(op))
    }

    /// The whole `[ops]` table, under current names.
    fn working_ops(&mut self, table: Node<'_>) -> Parsed<Vec<Change>> {
        let entries = table.entries()?;
        let stable_names = self.stable_names(&entries)?;
        let names = entries.iter().map(|entry| entry.key.to_owned());
        self.working_names = names.zip(stable_names.iter().cloned()).collect();
        let mut changes = Vec::with_capacity(entries.len());
        for (&entry, stable_name) in entries.iter().zip(stable_names) {
            let mut op = Op::new("", None, entry.at, Traits::default());
            op.set_names(stable_name, fields::name(entry, entry.key)?);
            fields::patch_op(&mut op, entry, true)?;
            changes.push(self.record(op));
        }
        let kept: HashSet<usize> = changes.iter().map(|change| change.identity).collect();
        let gone = (0..self.table.ops.len()).filter(|identity| !kept.contains(identity));
        let tombstone =
            |identity| Some(Change::tombstone(identity, &self.table.op(identity)?.stable_name));
        changes.extend(gone.filter_map(tombstone));
        Ok(changes)
    }

    /// Which op of the history each working entry is.
    fn stable_names(&self, entries: &[Node<'_>]) -> Parsed<Vec<String>> {
        // Later insertions win: a live op's current name beats a name that an op once had.
        let mut owners = HashMap::<&str, &str>::default();
        owners.extend(self.identities.keys().map(|name| (&name[..], &name[..])));
        let states = self.history.states().map(|(_, op)| op);
        for op in states.chain(self.table.ops.iter().flatten()) {
            owners.insert(op.name(), &op.stable_name);
        }
        let mut taken = HashSet::<String>::default();
        let mut found = Vec::with_capacity(entries.len());
        for &entry in entries {
            let was = entry.get("was");
            let former_names = was.map(Node::strings).transpose()?.unwrap_or_default();
            let mut stable_name = String::new();
            if let Some((was, first)) = was.zip(former_names.first()) {
                // A `was` that stays after its release must not follow the name to a newer op.
                let recorded = self.live(owners.get(entry.key).copied()).filter(|op| {
                    op.name() == entry.key
                        && former_names.iter().any(|name| op.traits.former_names.contains(name))
                });
                let owner = former_names.iter().rev().find_map(|name| owners.get(name.as_str()));
                stable_name = match (recorded, owner) {
                    (Some(op), _) => op.stable_name.clone(),
                    (None, Some(owner)) => (*owner).to_owned(),
                    (None, None) if self.history.releases.is_empty() => fields::name(was, first)?,
                    (None, None) => {
                        return Err(was.mistake(format_args!("no release has an op `{first}`")));
                    }
                };
                if !taken.insert(stable_name.clone()) {
                    return Err(was.mistake(format_args!("two ops claim to be `{stable_name}`")));
                }
            }
            found.push(stable_name);
        }
        // A name that this line has given up may now mean another op: only `was` says otherwise.
        let line = self.history.line(self.history.stable_tip()).into_iter();
        let changes = line.flat_map(|release| &self.history.releases[release].changes);
        let on_this_line: HashSet<_> = changes.map(Change::stable_name).collect();
        // Live ops keep their identity before a name from a preview can bring it to another entry.
        for live_only in [true, false] {
            for (entry, stable_name) in entries.iter().zip(&mut found) {
                let owner = owners.get(entry.key).copied();
                let is_live = self.live(owner).is_some_and(|op| op.name() == entry.key);
                if !stable_name.is_empty() || (live_only && !is_live) {
                    continue;
                }
                let owner = owner.filter(|it| is_live || !on_this_line.contains(it));
                let fresh = (1..).map(|n| numbered(entry.key, n));
                let mut candidates = (owner.map(str::to_owned).into_iter())
                    .chain(fresh.filter(|name| !self.identities.contains_key(name)));
                *stable_name =
                    candidates.find(|name| taken.insert(name.clone())).unwrap_or_default();
            }
        }
        Ok(found)
    }

    fn live(&self, stable_name: Option<&str>) -> Option<&Arc<Op>> {
        self.table.op(*self.identities.get(stable_name?)?)
    }

    /// Whether a kind of the last release and one of the working table name the same op.
    fn is_one_op(&self, old: &str, new: &str) -> bool {
        let op = self.live(self.working_names.get(new).map(String::as_str));
        let is_reference = |kind| {
            matches!(Kind::named(kind, self.table.enums.get(kind).map(Arc::as_ref)), Kind::Other)
        };
        op.is_some_and(|op| op.name() == old || op.traits.former_names.iter().any(|it| it == old))
            && [old, new].into_iter().all(is_reference)
    }

    /// While an op is gone, nothing raises its revision for its enumerants.
    fn may_have_missed_enums(&self, identity: usize) -> bool {
        self.table.op(identity).is_none()
            && self.follows_enums(&self.last_states[identity], |kind| {
                self.table.enums.contains_key(kind)
            })
    }

    /// Enters a new state, with what follows from the one before: its revision and former names.
    fn record(&mut self, mut op: Op) -> Change {
        let fresh = self.last_states.len();
        let identity = *self.identities.entry(op.stable_name.clone()).or_insert(fresh);
        if let Some(last) = self.last_states.get(identity) {
            let before = self.table.op(identity).unwrap_or(last);
            self.copied += weight(&*before.traits);
            let fits = |old: &Op| {
                self.is_frozen
                    || !self.history.conventions.exact_operands
                    || Fit::of(&old.traits, &op.traits, |old, new| self.is_one_op(old, new))
                        != Fit::Broken
            };
            let revision = if !self.is_frozen && self.may_have_missed_enums(identity) {
                last.revision.saturating_add(1)
            } else if fits(before) {
                before.revision
            } else if last.revision > before.revision && fits(last) {
                // Another branch has taken the next revision for these operands.
                last.revision
            } else {
                last.revision.max(before.revision).saturating_add(1)
            };
            op.revision = op.revision.max(revision);
            if before.name() != op.name() || !before.traits.former_names.is_empty() {
                let mut former_names = before.traits.former_names.clone();
                former_names.push(before.name().to_owned());
                former_names.retain(|name| name != op.name());
                op.traits = Traits { former_names, ..Traits::clone(&op.traits) }.into();
            }
        }
        let op = Arc::new(op);
        match self.last_states.get_mut(identity) {
            Some(last) if last.revision <= op.revision => last.clone_from(&op),
            Some(_) => {}
            None => self.last_states.push(op.clone()),
        }
        Change::state(identity, op)
    }

    fn enumeration(&self, kind: Node<'_>, bits: bool, whole: bool) -> Parsed<EnumDef> {
        let before = self.table.enums.get(kind.key);
        let inherited = before.iter().filter(|_| !whole).flat_map(|before| before.enumerants());
        let mut enumerants: BTreeMap<_, _> = inherited.map(|it| (it.name(), it.clone())).collect();
        for entry in kind.entries()? {
            if !whole && entry.str().is_ok() {
                check_removal(entry, enumerants.remove(entry.key).is_some())?;
            } else {
                enumerants.insert(entry.key, fields::enumerant(entry)?);
            }
        }
        let new = EnumDef::new(kind.key, bits, enumerants.into_values().collect());
        Ok(before.into_iter().fold(new, |new, before| new.following(before)))
    }
}

/// The stable name of the `n`th op to be born under one name.
#[doc(hidden)]
pub fn numbered(name: &str, n: usize) -> String {
    if n == 1 { name.to_owned() } else { format!("{name}#{n}") }
}

fn check_removal(entry: Node<'_>, exists: bool) -> Parsed<()> {
    if !matches!(entry.str(), Ok("removed")) {
        Err(entry.expected("a table or \"removed\""))
    } else if !exists {
        Err(entry.mistake(format_args!("the release before has no `{}` to remove", entry.key)))
    } else {
        Ok(())
    }
}

fn versions(field: Node<'_>) -> Parsed<[u64; 2]> {
    match field.list(Node::number)?[..] {
        [oldest, newest] if oldest <= newest => Ok([oldest, newest]),
        _ => Err(field.mistake("`module_versions` must be [OLDEST, NEWEST]")),
    }
}

fn slots(kind: SlotKind, field: Node<'_>) -> Parsed<Vec<Slot>> {
    let slot = |entry: Node<'_>| {
        let id = entry.key.parse().map_err(|_| entry.mistake("expected `ID = \"NAME\"`"))?;
        Ok(Slot { kind, id: Some(id), name: entry.string()?, at: entry.at })
    };
    field.entries()?.into_iter().map(slot).collect()
}
