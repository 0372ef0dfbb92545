"""Bundles and stored folders, which get the rest of a mapping's methods here."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from . import _native
from ._errors import InvalidError

if TYPE_CHECKING:
    from typing_extensions import Self


class Bundle(_native.Bundle, Mapping[str, bytes]):
    """A bundle, as a read-only mapping from names to `bytes`, in the order of the names.

    `path` may also be the bundle itself, as a bytes-like object. So may each of the `patches`, which
    go from the oldest on. Opening reads only the head, and each file is checked as it is read. A
    name has `/` on every system.

    `part` is the offset and the length of a bundle that lies in a larger file. `cache_size` is the
    most bytes to keep of what has been decompressed, by default 64 MiB. `schemas` is as for
    `Module`.

    Threads and forked processes can share a bundle. One that is pickled is opened again.
    """

    __slots__ = ("__weakref__",)

    def __iter__(self) -> Iterator[str]:
        place = 0
        while names := self._names_from(place):
            yield from names
            place += len(names)

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<irmod.Bundle {self._origin!r}>"

    def __getstate__(self) -> str:
        return self.fingerprint

    def __setstate__(self, fingerprint: str) -> None:
        if fingerprint != self.fingerprint:
            message = f"{self._origin}: the bundle has been replaced since it was opened"
            raise InvalidError(message, filename=self._origin)


class Folder(_native.Folder, Mapping[str, bytes]):
    """A version that is a folder, as a read-only mapping from paths to `bytes`. See `Store.folder`.

    Its files are read as they are needed, so that fails once the version is removed and collected.
    """

    __slots__ = ()

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __repr__(self) -> str:
        return f"<irmod.Folder {str(self.version)!r}>"

    def __reduce__(self) -> tuple[type["Folder"], tuple[_native.Store, str, int]]:
        return type(self), (self.store, self.version.name, self.version.number)
