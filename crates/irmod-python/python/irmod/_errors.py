"""The exceptions, one for each kind of error."""


class Error(Exception):
    """Any failure of irmod's. As text it gives the file, the place and the cause."""

    # Tracebacks show this, and should show where to import a class from.
    __module__ = "irmod"

    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__:
            cls.__module__ = "irmod"

    filename: str | None = None
    """The file at fault, if that is known."""
    offset: int | None = None
    """The place in a binary file."""
    line: int | None = None
    """The line in a text file, from 1."""
    column: int | None = None
    """The character in that line, from 1."""

    def __init__(
        self,
        message: str,
        *,
        filename: str | None = None,
        offset: int | None = None,
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        super().__init__(message)
        self._message = message
        self.filename = filename
        self.offset = offset
        self.line = line
        self.column = column

    # `KeyError` would put it in quotes, and `OSError` would make up another.
    def __str__(self) -> str:
        return self._message


class IoError(Error, OSError):
    """The operating system refused, or a remote did."""

    # In the instance's dictionary, and not in `OSError`'s slots, these survive pickling.
    errno: int | None = None
    winerror: int | None = None  # type: ignore[assignment, unused-ignore]


class NoSuchFileError(IoError, FileNotFoundError):
    """A path leads nowhere."""


class AccessError(IoError, PermissionError):
    """A file may not be read or written."""


class MalformedError(Error, ValueError):
    """The input is damaged, or is not what it should be."""


class UnsupportedError(Error):
    """The input may be sound, but this version of irmod cannot handle it."""


class IncompatibleError(Error):
    """The module is sound, but does not fit the release that was asked for."""


class LimitError(Error):
    """The input is past one of irmod's limits."""


class NotFoundError(Error, KeyError):
    """There is no such name, version, symbol, dialect or release."""


class InvalidError(Error, ValueError):
    """The request makes no sense, or would lose data."""
