"""Finding the `irmod` command."""

from pathlib import Path

from ._errors import NoSuchFileError


def command() -> Path:
    """The `irmod` executable that was installed with this package, which need not be on `PATH`."""
    # Here, because it takes longer to import than all of irmod.
    from importlib import metadata

    for file in metadata.files("irmod") or []:
        if file.name in ("irmod", "irmod.exe"):
            return Path(str(file.locate())).resolve()
    raise NoSuchFileError("the irmod command was not installed with this package")
