//! How an X-macro's ops were numbered, and whether a comparison can rest on that.

use std::fmt;

use foldhash::HashMap;
use irmod_core::Table;
use irmod_core::schema::OpDef;

use super::pattern::Columns;

/// How an X-macro was read, where the file makes no enum of it.
#[derive(Clone)]
pub(in crate::upstream) struct Numbering {
    /// As `--ops` takes it.
    pub(super) name: String,
    pub(super) arguments: Columns,
    /// Whether irmod had to work out the arguments.
    pub(super) is_inferred: bool,
    pub(super) doubt: Doubt,
}

/// Another way in which the project may number the same rows.
#[derive(Clone)]
pub(super) enum Doubt {
    None,
    /// What was taken for IDs may be sizes, and ops would then go by position.
    MayBeSizes,
    /// Ops go by position, and these may each take one too.
    StrayCalls(Vec<StrayCall>),
}

/// A call between two rows, of a macro that the file does not define.
#[derive(Clone)]
pub(super) struct StrayCall {
    pub name: String,
    pub rows_before: usize,
}

impl Numbering {
    /// Whether irmod took the arguments of the two to mean different things.
    pub fn contradicts(&self, other: &Self) -> bool {
        self.is_inferred && other.is_inferred && self.arguments != other.arguments
    }

    /// If ops would move under another reading that is as likely, what that is and how to choose.
    /// `earlier` is how the old table was read, if that is an X-macro too.
    pub fn hidden_move(&self, earlier: Option<&Self>, old: &Table, new: &Table) -> Option<String> {
        let name = &self.name;
        match (earlier.map(|it| &it.doubt), &self.doubt) {
            (None | Some(Doubt::MayBeSizes), Doubt::MayBeSizes) => {
                let moved = first_in_another_row(old, new)?;
                let by_position = Columns { id: None, ..self.arguments }.spelled();
                Some(format!(
                    "`{moved}` is in another row, and the numbers in `{name}` may be IDs or sizes: \
                     say `--ops '{self}'` if they are IDs, or `--ops '{name}{by_position}'` if ops go by position"
                ))
            }
            (Some(Doubt::StrayCalls(before)), Doubt::StrayCalls(after)) => {
                let stray = &first_that_differs(before, after, old.ops().len())?.name;
                Some(format!(
                    "a call of `{stray}` has come or gone among the ops, which moves them if it is one: \
                     say `--ops '{name},{stray}'` if it is, or `--ops '{name},!{stray}'` if not"
                ))
            }
            _ => None,
        }
    }
}

/// As `--ops` would say it.
impl fmt::Display for Numbering {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name, self.arguments.spelled())
    }
}

fn first_in_another_row<'t>(old: &'t Table, new: &Table) -> Option<&'t str> {
    let new_rows: HashMap<_, _> = new.ops().iter().map(OpDef::name).zip(0_usize..).collect();
    let mut old_rows = old.ops().iter().map(OpDef::name).zip(0..);
    let moved = old_rows.find(|(name, row)| new_rows.get(name).is_some_and(|it| it != row));
    moved.map(|(name, _)| name)
}

/// Of the calls that come before the last of the old ops.
fn first_that_differs<'c>(
    before: &'c [StrayCall],
    after: &'c [StrayCall],
    old_ops: usize,
) -> Option<&'c StrayCall> {
    let is_same = |(old, new): &(&StrayCall, &StrayCall)| old.rows_before == new.rows_before;
    let same = before.iter().zip(after).take_while(is_same).count();
    let next = [before, after].into_iter().filter_map(|calls| calls.get(same));
    next.min_by_key(|it| it.rows_before).filter(|it| it.rows_before < old_ops)
}
