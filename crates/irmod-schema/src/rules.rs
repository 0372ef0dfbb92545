//! The rules that judge tables. Each has an old and a new table in `compat-fixtures/rules`.

crate::declare_rules! {
    /// Every rule that judges tables.
    RULES;

    ADDED = "added", Info, "An op is new.",
"Old modules are safe. A new module that uses the op needs a new reader: an old
one refuses a native file, and reads the op as Unrecognized in an .irm file.
Raise the maximum module version, so that the old reader can tell why.";

    RENAMED = "renamed", Info, "An op has a new name, or has moved to another class.",
"A new name breaks nothing: native files hold the ID, and .irm files the op's
first name.

A new name counts as a rename only if the two ops share a struct name, a leaf
name or an alias, and neither turns up elsewhere; or if the history, a `was` key
or the decisions file records it. Otherwise see `id-reused`.

In DXIL the class is part of the name of the function that a module calls, so a
new class is an error, unless only its case differs. For an experimental op it
is a warning.";

    REMOVED = "removed", Error, "An op is gone.",
"A new reader cannot resolve the op in an old module. Keep the op, or raise the
minimum module version above every version that could use it. If it only has a
new name, record that: `was = \"OLD\"` in a schema, or `rename.OLD = \"NEW\"` in
the decisions file for an upstream table.";

    RENUMBERED = "renumbered", Error, "An op has another ID.",
"Native files hold only the number, so each side refuses or misreads the other's.
.irm files hold the name, and are safe. Give the op its ID back, or raise the
minimum module version above every version that used the old one.";

    ID_REUSED = "id-reused", Error, "An ID now means a different op.",
"A new reader takes the old op in a native file for the new one, with no error.
The whole history counts: an ID that was retired years ago is still taken. Give
the new op a fresh ID, or raise the minimum module version above every version
that used this one.

If it is the same op under a new name, and nothing in the tables shows that,
the finding gives the line that records it.";

    DUPLICATE_NAME = "duplicate-name", Error, "A name is listed twice.",
"The later entry wins in silence, which usually renumbers the op. It is the
typical result of a merge. Delete the later entry. No version bump excuses this.
The rule also covers the named values of an operand kind.";

    DUPLICATE_ID = "duplicate-id", Error, "Two ops have one ID.",
"A native file cannot say which of them it means. Give the newer op a fresh ID.
No version bump excuses this. If only the old table has the fault, it is a
warning: the modules that were written with it are ambiguous. The rule also
covers two named values with one number, unless one is an alias of the other.";

    MISSING_ID = "missing-id", Error, "An op has no stable ID.",
"The op cannot be written to a native file. `irmod schema update` gives it an ID
that has never been used. If the op had an ID, give it that one back. The rule
is silent only if neither side has any IDs.";

    UNUSED_ID = "unused-id", Info, "An ID is held by an entry that is not an op.",
"The entry is a reserved slot, or a name that no op has. That is harmless, and it
keeps the ID from being reused, so leave it there.";

    OPERANDS_CHANGED = "operands-changed", Warning, "An op takes other operands.",
"It is an error if the change provably rejects or misreads valid modules: an
operand is dropped, reordered, of another kind or newly required; the result
comes, goes or is of another kind; or the op's revision has changed. So is an
operand kind that is read in another way, as when a set of bits becomes one
value. Add a new op or kind instead, or raise the minimum module version.

Otherwise it is a warning. That covers an appended optional operand, a wider
integer, and every change in Slang, which does not enforce its operand lists and
often only respells them. New names for the same operands are not reported.";

    FLAGS_CHANGED = "flags-changed", Warning, "An op has other flags or attributes.",
"Modules still load, but passes may treat the op differently: an old module may
hold an op that is now hoistable where the compiler no longer expects it.";

    OVERLOADS_CHANGED = "overloads-changed", Error, "An op allows other types.",
"A module that uses an overload which is gone is no longer valid. Keep the
overload. If overloads were only added, the finding is a note.";

    AVAILABILITY_CHANGED = "availability-changed", Error,
    "An op is allowed in other versions, stages or parents.",
"A module that used the op in a shader model, SPIR-V version, stage or parent that
is no longer allowed is invalid. If the change takes nothing away that a module
could have used, the finding is a note.

The rule also covers named values, the capabilities and extensions that allow
either, and the capabilities that a capability implies. It has the same two
exceptions as `enumerant-changed`.

Where each op has a range of versions, as in StableHLO, an op whose range is
closed because a later one supersedes it is still read, so that is a note.";

    ENUMERANT_CHANGED = "enumerant-changed", Error,
    "A named value is gone, has another number or takes other parameters.",
"Modules hold the number, in native and .irm files alike, so old ones are refused
or misread, even if only an extension supplies the value. New values are a note.
To rename a value, keep its old name as an alias: otherwise nothing shows that
the number still means the same.

It is a warning if the value was provisional, or if this exact change is one that
a release of SPIR-V has made. So is an appended optional parameter.
Use `Decisions::deny` to fail on the warnings too.";

    VERSION_NOT_BUMPED = "version-not-bumped", Error,
    "The module versions do not declare the change.",
"A release reads module versions from a minimum to a maximum, and writes the
maximum. New ops need a higher maximum. A break needs a minimum above the
maximum of the last release that it affects; it then passes, since those modules
are refused and not misread. To waive the rule, give the new maximum as the op.

If irmod.toml names the project's version constant, new ops alone only warn, as
does a minimum that falls.

SPIR-V and DXIL version each op instead, so the rule is silent for them.";

    VERSIONS_DROPPED = "versions-dropped", Info, "The minimum module version has risen.",
"Modules below the new minimum are refused, and have to be migrated or compiled
again. That is how a break is declared.";

    RELEASE_EDITED = "release-edited", Error, "A frozen release has been changed or deleted.",
"Modules have been written with the release as it was. Restore it from version
control, and make the change in `[ops]`. Comments and layout are free to change.
The dialect's name, `exact_operands` and `version_bumps` are frozen with it. The
migrations that lead to it may be mended or added to, but not deleted.
To waive the rule, give the release as the op.";

    UNKNOWN_PARENT = "unknown-parent", Error, "An op's parent is neither an op nor a class.",
"No instruction could satisfy `parents`. The usual cause is a misspelling, or an op
that has been removed.";

    BAD_OPERAND = "bad-operand", Warning,
    "An operand is of an unknown kind, or is out of order.",
"No code can be generated for the op, and nothing checks what the operand holds.
The usual cause is a misspelling, such as `unit` for `uint`. To mend it after a
release is a break, so for `schema lint` and `schema release` it is an error.

Only what is new since the last release is reported. If your own code gives the
kind a meaning, waive the rule once, and that release makes the kind known.";

    SYNTAX = "syntax", Error, "A part of a TableGen file is not valid.",
"irmod reads on, so that one run lists every mistake, and keeps the op if its name
and opcode can be made out. The check cannot pass until both files are valid.";

    UNUSED_WAIVER = "unused-waiver", Warning, "A waiver matches no finding.",
"It would hide a later break of the same op or module. Delete it, or correct its
spelling: a waiver names the op or the subject as the finding does.";
}
