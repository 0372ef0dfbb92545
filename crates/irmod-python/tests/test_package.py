import doctest
import inspect
import os
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

import pytest

import irmod
from support import FIXTURES, REPOSITORY, run


def test_the_examples_in_the_docs():
    shutil.copytree(FIXTURES / "devices", "compat-fixtures/devices")
    page = str(REPOSITORY / "docs/python.md")
    results = doctest.testfile(page, False, optionflags=doctest.ELLIPSIS, encoding="utf-8")
    assert results.attempted > 20 and results.failed == 0


def test_the_stubs_match_the_module():
    subprocess.check_call([sys.executable, "-m", "mypy.stubtest", "irmod"])


def test_everything_public_has_a_docstring():
    public = {name: getattr(irmod, name) for name in irmod.__all__ if name != "__version__"}
    for kind in [irmod.Bundle, irmod.Folder, irmod.Instruction, irmod.Module, irmod.Store]:
        members = inspect.getmembers(kind)
        public |= {f"{kind.__name__}.{name}": it for name, it in members if name[0] != "_"}
    assert [name for name, it in public.items() if not it.__doc__] == []


def test_it_is_an_installed_wheel_for_every_later_python():
    assert Path(sysconfig.get_path("platlib")) in Path(irmod.__file__).parents
    assert "Tag: cp310-abi3-" in metadata.distribution("irmod").read_text("WHEEL")
    assert run("--version").stdout.split() == ["irmod", irmod.__version__]
    assert metadata.version("irmod") == irmod.__version__


def test_the_command_is_the_executable_itself():
    on_path = shutil.which("irmod", path=sysconfig.get_path("scripts"))
    assert os.path.samefile(on_path, irmod.command())
    # A launcher would be a script, or on Windows about 100 kB.
    assert irmod.command().stat().st_size > 1_000_000


@pytest.mark.skipif(os.name != "posix", reason="it runs cp")
def test_the_command_caches_a_run():
    Path("in").write_text("source")
    for _ in range(2):
        Path("out").unlink(missing_ok=True)
        run("run", "--input=in", "--output=out", "--", "cp", "in", "out").check_returncode()
        assert Path("out").read_text() == "source"
    stats = irmod.Store().stats()
    assert (stats.misses, stats.hits) == (1, 1)
