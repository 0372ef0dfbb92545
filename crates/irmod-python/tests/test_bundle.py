import array
import io
import mmap
import os
import pickle
from collections.abc import Mapping, MutableMapping
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

import irmod
from support import BLUR, CUTOUT, FIXTURES, files_in, run

NAME = "spirv/blur.comp.spv"


def test_every_file_of_every_dialect_comes_back(bundle):
    files = files_in("compat-fixtures")
    assert list(bundle) == sorted(files)
    assert len(bundle) == len(files)
    assert dict(bundle) == files
    assert bundle == files
    assert {type(file) for file in bundle.values()} == {bytes}


def test_it_is_a_read_only_mapping(bundle):
    assert isinstance(bundle, Mapping) and not isinstance(bundle, MutableMapping)
    assert bundle.keys() & {NAME, "other"} == {NAME}
    assert (NAME, BLUR.read_bytes()) in bundle.items()
    with pytest.raises(TypeError):
        bundle[NAME] = b""
    with pytest.raises(TypeError):
        del bundle[NAME]


@pytest.mark.parametrize("key", ["nothing", "", "spirv", "\ud800", "x" * 5000, 0, None, b"a", (1,)])
def test_a_missing_key_is_as_in_a_dict(bundle, key):
    assert key not in bundle
    assert bundle.get(key, 7) == 7
    with pytest.raises(KeyError) as raised:
        bundle[key]
    assert isinstance(raised.value, irmod.NotFoundError)
    assert raised.value.args == (key,)
    assert "all.irb: " in str(raised.value)


@pytest.mark.parametrize("kind", [PurePosixPath, PureWindowsPath])
def test_a_path_is_a_key_too(bundle, kind):
    assert kind(NAME) in bundle
    assert bundle[kind(NAME)] == BLUR.read_bytes()


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview, lambda it: array.array("B", it)])
def test_it_opens_from_a_buffer(bundle, kind):
    assert irmod.Bundle(kind(Path("all.irb").read_bytes())) == bundle


def test_a_buffer_may_change_or_close_afterwards(bundle):
    with open("all.irb", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        copy = irmod.Bundle(mapped)
        mapped[:] = bytes(len(mapped))
    assert copy[NAME] == BLUR.read_bytes()


def test_it_opens_as_part_of_a_file(bundle):
    packed = Path("all.irb").read_bytes()
    Path("game.pak").write_bytes(b"head." + packed + b"tail")
    part = irmod.Bundle("game.pak", part=(5, len(packed)), cache_size=0)
    assert part == bundle
    assert pickle.loads(pickle.dumps(part)) == bundle


def test_a_released_bundle_opens():
    old = irmod.Bundle(FIXTURES / "frozen/bundle-1.irb")
    assert old and all(old.values())


def test_more_names_than_are_read_at_once():
    files = {f"{number:05}": b"%d" % number for number in range(2500)}
    irmod.pack(files, "many.irb")
    assert list(irmod.Bundle("many.irb").items()) == list(files.items())


def test_a_mapping_packs_to_the_commands_bytes():
    packed = irmod.pack(files_in("compat-fixtures"), "python.irb")
    run("pack", "compat-fixtures", "-o", "command.irb").check_returncode()
    assert Path("python.irb").read_bytes() == Path("command.irb").read_bytes()
    assert (packed.size, packed.added) == (os.path.getsize("python.irb"), None)


def test_a_bundle_is_left_out_of_itself():
    counts = [irmod.pack("compat-fixtures", "compat-fixtures/x.irb").files for _ in range(2)]
    assert counts[0] == counts[1]


folders = st.dictionaries(
    st.text(min_size=1, max_size=8),
    st.binary(max_size=64) | st.sampled_from([BLUR.read_bytes(), CUTOUT.read_bytes()]),
    max_size=6,
)


@given(folders, folders)
def test_any_files_survive_packing_and_patching(old, added):
    new = dict(list(old.items())[1:]) | added
    irmod.pack(old, "old.irb")
    patch = irmod.pack(new, "new.irb", base=Path("old.irb"))
    assert dict(irmod.Bundle("old.irb")) == old
    assert dict(irmod.Bundle("old.irb", Path("new.irb").read_bytes())) == new
    assert (patch.added, patch.removed) == (len(new.keys() - old), len(old.keys() - new))


def test_a_patch_never_replaces_a_bundle_that_it_needs(monkeypatch):
    irmod.pack({"a": b"1"}, "1.irb")
    irmod.pack({"a": b"2"}, "2.irb", base="1.irb")
    base = irmod.Bundle("1.irb", "2.irb")
    monkeypatch.chdir("compat-fixtures")
    for output in ["../1.irb", "../2.irb"]:
        with pytest.raises(irmod.InvalidError, match="its own base"):
            irmod.pack({"a": b"3"}, output, base=base)
    assert irmod.Bundle("../1.irb", "../2.irb") == {"a": b"2"}


def test_unpack_replaces_only_what_irmod_wrote(bundle):
    irmod.unpack(bundle, "out", exclude=["slang/", "dxil/"])
    assert files_in("out") == {name: bundle[name] for name in bundle if name.startswith("spirv")}
    Path("out/mine").write_text("mine")
    with pytest.raises(irmod.InvalidError, match="mine"):
        irmod.unpack("all.irb", "out")
    with pytest.raises(irmod.InvalidError):
        irmod.unpack({"../escaped": b""}, "other")
    assert not Path("escaped").exists()


def test_damage_is_never_a_missing_key_or_other_bytes():
    files = {"a.spv": BLUR.read_bytes(), "b": b"text"}
    irmod.pack(files, "x.irb")
    sound = Path("x.irb").read_bytes()
    refused = 0
    for place in range(0, len(sound), 7):
        damaged = bytearray(sound)
        damaged[place] ^= 0x10
        try:
            assert {name: irmod.Bundle(damaged).get(name) for name in files} == files
        except (irmod.MalformedError, irmod.UnsupportedError):
            refused += 1
    assert refused > len(sound) // 8


def test_a_closed_bundle_says_so(bundle):
    file = bundle[NAME]
    bundle.close()
    bundle.close()
    assert file == BLUR.read_bytes()
    for use in [len, list, lambda it: it.get(NAME), lambda it: irmod.unpack(it, "out")]:
        with pytest.raises(ValueError, match="closed"):
            use(bundle)


def test_a_pickled_bundle_is_never_another(bundle):
    pickled = pickle.dumps(bundle)
    irmod.pack({"other": b""}, "all.irb")
    with pytest.raises(irmod.InvalidError, match="replaced"):
        pickle.loads(pickled)


@pytest.mark.parametrize(
    "call",
    [
        lambda: irmod.Bundle(7),
        lambda: irmod.Bundle(io.BytesIO()),
        lambda: irmod.pack({"a": "text"}, "x.irb"),
        lambda: irmod.pack({1: b""}, "x.irb"),
        lambda: irmod.pack(["a"], "x.irb"),
        lambda: irmod.pack({}, "x.irb", exclude=[1]),
    ],
)
def test_an_argument_of_the_wrong_type(call):
    with pytest.raises(TypeError):
        call()
    assert not Path("x.irb").exists()


def test_two_keys_for_one_name():
    with pytest.raises(irmod.InvalidError, match="two files"):
        irmod.pack({"a": b"1", Path("a"): b"2"}, "x.irb")


def test_a_mapping_may_give_paths():
    irmod.pack({"post/a.spv": BLUR, "note": b"1"}, "x.irb")
    assert dict(irmod.Bundle("x.irb")) == {"post/a.spv": BLUR.read_bytes(), "note": b"1"}
    with pytest.raises(FileNotFoundError, match="absent.spv"):
        irmod.pack({"a.spv": Path("absent.spv")}, "y.irb")
    assert not Path("y.irb").exists()
