"""What irmod's calls report. Each can be compared, pickled, and given to `dataclasses.asdict`."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from ._errors import Error


@dataclass(frozen=True)
class Packed:
    """What `pack` wrote."""

    files: int
    """The number of files in the folder."""
    size: int
    """The bytes of the bundle or the patch."""
    added: int | None
    """For a patch, the names that its base lacks."""
    changed: int | None
    """For a patch, the names whose files differ from the base's."""
    removed: int | None
    """For a patch, the names that only its base has."""


@dataclass(frozen=True)
class OpUse:
    """An op that a module uses. The fields are as in `Instruction`."""

    name: str | None
    recognized: bool
    opcode: int | None
    reader_opcode: int | None
    count: int
    """How many instructions have it."""


@dataclass(frozen=True)
class Symbol:
    """A name for an instruction."""

    name: str
    kind: Literal["entry-point", "export", "import", "local"]
    index: int
    """The instruction is `module[index]`."""


@dataclass(frozen=True)
class Version:
    """One version of a name in a store. As text it is NAME@NUMBER."""

    name: str
    number: int
    """It counts from 1, is local to one store, and is never reused."""
    digest: str
    time: datetime
    """When it was first put, on whichever machine."""
    dialect: str
    """For a folder, "irmod.folder"."""
    producer: str | None
    tags: tuple[str, ...]
    newer_is_missing: bool
    """Whether a pull has yet to bring a version that may be newer."""

    def __str__(self) -> str:
        return f"{self.name}@{self.number}"


@dataclass(frozen=True)
class Transfer:
    """What the other side gained by a push or a pull."""

    versions: int
    tags: int
    diverged: tuple[str, ...]
    """The names that were given different versions on different machines. All are kept."""


@dataclass(frozen=True)
class Collected:
    """What `Store.gc` removed, or would."""

    entries: int
    """The number of cache entries."""
    versions: tuple[Version, ...]
    spared: tuple[Version, ...]
    """The versions that stay only because a repair found that they may have lost a tag."""
    freed: int
    """In bytes."""


@dataclass(frozen=True)
class Compacted:
    """What `Store.compact` did. Sizes are in bytes."""

    compressed: int
    """The number of modules."""
    size_before: int
    size_after: int


@dataclass(frozen=True)
class Damage:
    """One piece of damage in a store."""

    cause: Error
    versions: tuple[tuple[str, int], ...]
    """The name and the number of each version that it spoils."""
    entries: int
    """How many cache entries it spoils."""


@dataclass(frozen=True)
class Stats:
    """What a store holds, and what its cache has done. Sizes are in bytes."""

    names: int
    versions: int
    modules: int
    """Distinct modules: named, cached, or the files and listings of folders."""
    entries: int
    size: int
    cache_size: int
    hits: int
    misses: int
    misses_by_reason: dict[str, int] = field(hash=False)
    """Such as `{"source_changed": 3}`. Those of `Store.cached` count as `"other"`."""
    uncached: int
    """Runs of `irmod run` whose result was not cached."""
    uncached_by_reason: dict[str, int] = field(hash=False)
    saved: timedelta
    """How long it took to compile what the hits gave."""


@dataclass(frozen=True)
class Cause:
    """One reason why a release does not accept a module."""

    kind: str
    """Such as "missing-op" or "version"."""
    message: str
    op: str | None
    id: int | None

    def __str__(self) -> str:
        return f"[{self.kind}] {self.message}"


@dataclass(frozen=True)
class Resolution:
    """Whether a Slang module's IR resolves under a release, whatever its `slangc` would do."""

    resolves: bool
    causes: tuple[Cause, ...]
    oldest_release: str | None


@dataclass(frozen=True)
class OptionalFeature:
    """Something that a module needs, and that not every device has."""

    kind: str
    """Such as "capability" or "extension"."""
    name: str
    supplied_by: tuple[str, ...]
    """The graphics API's names for what would supply it. Any one will do."""
    at_least: int | None
    """For a limit, the number that a device has to reach, if that can be told."""
    message: str


@dataclass(frozen=True)
class FeatureGroup(OptionalFeature):
    """An optional feature, with the modules that need it."""

    files: tuple[str, ...]


@dataclass(frozen=True)
class CheckedModule:
    """What one release makes of one module. It is true if the module is accepted."""

    file: str
    against: str
    accepted: bool
    answer: Literal["accepted", "needs-migration", "not-assured", "rejected"]
    causes: tuple[Cause, ...]
    oldest_release: str | None
    """The oldest release that accepts it, whatever the target."""
    optional_features: tuple[OptionalFeature, ...]
    ir: Resolution | None

    def __bool__(self) -> bool:
        return self.accepted


@dataclass(frozen=True)
class UncheckedFile:
    """A file that could not be read, or whose dialect was given no release."""

    file: str
    message: str


@dataclass(frozen=True)
class CauseGroup:
    """The modules that have one cause in common."""

    cause: Cause
    files: tuple[str, ...]


@dataclass(frozen=True)
class ReleaseReport:
    """How many modules of its dialect got each answer from one release."""

    against: str
    target: str | None
    accepted: int
    needs_migration: int
    not_assured: int
    rejected: int
    oldest_release: str | None
    """The oldest release that accepts them all, whatever the target."""
    causes: tuple[CauseGroup, ...]
    """The most common come first."""
    optional_features: tuple[FeatureGroup, ...]
    """What the modules need that some devices lack, unless the target is a device."""
    not_judged: tuple[str, ...]
    """If the target is a device, what else could keep a module from running on it."""


@dataclass(frozen=True)
class CheckReport:
    """What `check` found. It is true if every file could be checked, and was accepted."""

    accepted: bool
    modules: tuple[CheckedModule, ...]
    errors: tuple[UncheckedFile, ...]
    releases: tuple[ReleaseReport, ...]

    def __bool__(self) -> bool:
        return self.accepted

    def __str__(self) -> str:
        lines = [error.message for error in self.errors]
        for module in self.modules:
            lines += [f"{module.file}: {module.answer}: {cause}" for cause in module.causes]
        accepted = sum(module.accepted for module in self.modules)
        lines.append(f"{accepted} of {len(self.modules) + len(self.errors)} accepted")
        return "\n".join(lines)


@dataclass(frozen=True)
class Files:
    """Kinds of stored module. It is true if it has either."""

    native: bool
    """The dialect's own files, which hold numbers."""
    irm: bool
    """`.irm` files, which hold stable names."""

    def __bool__(self) -> bool:
        return self.native or self.irm


@dataclass(frozen=True)
class Breaks:
    """The modules that a change has refused or misread. It is true if there are any."""

    old_modules_in_new_reader: Files
    new_modules_in_old_reader: Files

    def __bool__(self) -> bool:
        return bool(self.old_modules_in_new_reader or self.new_modules_in_old_reader)


@dataclass(frozen=True)
class Finding:
    """One change or fault."""

    rule: str
    """Such as "id-reused". `irmod diff --explain` lists them."""
    severity: Literal["error", "warning", "info"]
    message: str
    op: str | None
    id: int | None
    breaks: Breaks
    file: str | None
    line: int | None
    declared: bool
    """Whether a version bump declares it, so that it fails nothing."""
    waived: str | None
    """The reason why a maintainer accepted it."""
    help: str | None
    symbol: str | None
    diff: str | None
    """The changed instructions. Each line starts with `-`, `+` or a space."""

    def __str__(self) -> str:
        return f"{self.severity}[{self.rule}]: {self.message}"


@dataclass(frozen=True)
class Bump:
    """The version bump that a change to an op table needs."""

    level: Literal["none", "minor", "major"]
    min: int | None
    """The least value of the oldest module version that declares the change."""
    max: int | None
    """The same for the newest."""
    made: bool | None
    """Whether the new side has made it, if that can be told."""
    errors_first: bool
    """There are errors that it does not account for."""


@dataclass(frozen=True)
class DiffReport:
    """What `diff` found. It is true if it passes, and prints as the report for people."""

    passes: bool
    verdict: Literal["compatible", "breaking", "equal", "different", "incomplete"]
    old: str
    new: str
    findings: tuple[Finding, ...]
    """Of tables, one for each op and rule. The text tells those with one cause as one."""
    assumed: tuple[str, ...]
    """What was taken for granted in reading the tables, such as that a macro is not defined."""
    skipped: tuple[str, ...]
    """What could not be compared, and why."""
    bump: Bump | None
    summary: str
    """The verdict and the counts, on one line."""
    text: str = field(repr=False)

    def __bool__(self) -> bool:
        return self.passes

    def __str__(self) -> str:
        return self.text
