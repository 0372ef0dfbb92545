"""The tests run against the installed package, each in a folder with a copy of the fixtures."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import hypothesis
import pytest

import irmod
from support import REPOSITORY

hypothesis.settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    for dialect in ("dxil", "slang", "spirv"):
        fixtures = Path("compat-fixtures", dialect)
        shutil.copytree(REPOSITORY / fixtures, tmp_path / fixtures)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IRMOD_STORE", str(tmp_path / "store"))
    monkeypatch.delenv("IRMOD_REMOTE", raising=False)
    monkeypatch.delenv("IRMOD_CACHE_SIZE", raising=False)


@pytest.fixture
def store() -> Iterator[irmod.Store]:
    with irmod.Store() as store:
        yield store


@pytest.fixture
def bundle() -> Iterator[irmod.Bundle]:
    irmod.pack("compat-fixtures", "all.irb")
    with irmod.Bundle(path="all.irb") as bundle:
        yield bundle
