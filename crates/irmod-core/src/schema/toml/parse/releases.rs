//! Reads one `[[release]]`, or the working table, as its changes to the release before.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::names::check_release_name;
use super::parser::Parser;
use super::stable_names::stable_names;
use crate::schema::model::{
    Change, EnumDef, Op, Release, Slot, SlotKind, Snapshot, Traits, UNRELEASED,
};
use crate::schema::toml::fields;
use crate::schema::toml::value::{Node, Parsed};
use crate::schema::toml::weight::weight;

const TOP_KEYS: &str = "dialect, module_versions, ops, enums, bits, reserved, next_id, release, \
    migrate_from, exact_operands, version_bumps, bump_for_additions, derived";
const RELEASE_KEYS: &str = "name, tag, after, preview, frozen, kinds, migrated, module_versions, \
    ops, enums, bits, reserved, undefined, shadowed";

/// What a table holds for each op, slot and enumeration, and for each release before it.
const ENTRY_BYTES: usize = 32;

impl Parser {
    pub(super) fn release(&mut self, node: Node<'_>) -> Parsed<()> {
        let parent = self.history.stable_tip();
        let mut release = Release { parent, at: node.at, ..Release::default() };
        let mut content = Vec::new();
        for field in node.entries()? {
            match field.key {
                "name" => (release.name, release.at) = (field.string()?, field.at),
                "tag" => release.tag = Some(field.string()?),
                "preview" => release.preview = field.bool()?,
                "frozen" => release.frozen = Some(field.string()?),
                "kinds" => self.adopt_listed_kinds(field)?,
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

    pub(super) fn working_table(&mut self, content: &[Node<'_>]) -> Parsed<()> {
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

    fn finish(&mut self, mut release: Release, node: Node<'_>) -> Parsed<()> {
        if !self.is_frozen {
            self.revise_for_enums(&mut release);
        }
        self.table.apply(&release);
        self.settle_kinds(&release);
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
                        let is_bits = field.key == "bits";
                        release.enums.push(self.enumeration(kind, is_bits, release)?.into());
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
        let stable_names = stable_names(self, &entries)?;
        let names = entries.iter().map(|entry| entry.key.to_owned());
        self.working_names = names.zip(stable_names.iter().cloned()).collect();
        let mut changes = Vec::with_capacity(entries.len());
        for (&entry, stable_name) in entries.iter().zip(stable_names) {
            if let Some(key) = entry.get("revision").filter(|_| self.history.conventions.derived) {
                let cause = "a derived module holds no revision: to change a meaning, rename";
                return Err(key.mistake(cause));
            }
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

    /// The working table lists every value of a kind, and a `[[release]]` only those that change.
    fn enumeration(&mut self, kind: Node<'_>, is_bits: bool, release: &Release) -> Parsed<EnumDef> {
        let before = self.table.enums.get(kind.key);
        let mut enumerants = BTreeMap::new();
        if let Some(before) = before {
            self.copied += weight((before.enumerants(), &*before.retired));
            if !release.working {
                enumerants.extend(before.enumerants().iter().map(|it| (it.name(), it.clone())));
            }
        }
        for entry in kind.entries()? {
            if !release.working && entry.str().is_ok() {
                check_removal(entry, enumerants.remove(entry.key).is_some())?;
            } else {
                enumerants.insert(entry.key, fields::enumerant(entry)?);
            }
        }
        let new = EnumDef::new(kind.key, is_bits, enumerants.into_values().collect());
        Ok(match before {
            Some(before) => new.following(before),
            None => new,
        })
    }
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
