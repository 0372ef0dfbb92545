import errno
import pickle
from functools import partial
from pathlib import Path

import pytest

import irmod
from support import BLUR, TILES


def raised_by(call, *arguments):
    with pytest.raises(irmod.Error) as raised:
        call(*arguments)
    # Errors come back from a pool's workers by pickling.
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), str(copy)) == (type(raised.value), str(raised.value))
    return copy


@pytest.mark.parametrize("call", [irmod.Bundle, irmod.Module, lambda it: irmod.pack(it, "x.irb")])
def test_a_missing_file(call):
    error = raised_by(call, Path("nothing"))
    assert isinstance(error, FileNotFoundError)
    assert error.errno == errno.ENOENT
    assert Path(error.filename).name == "nothing"
    assert str(error).startswith(f"{error.filename}: ")


def test_the_place_in_a_text():
    Path("a.irt").write_text(".dialect spirv\n  OpCapability %nowhere\n")
    error = raised_by(irmod.Module, "a.irt")
    assert isinstance(error, irmod.MalformedError)
    assert str(error).startswith(f"a.irt:2:{error.column}: ")
    assert (error.filename, error.line, error.offset) == ("a.irt", 2, None)


def test_the_place_in_a_binary_file():
    error = raised_by(irmod.Module, BLUR.read_bytes()[:24])
    assert (type(error), error.offset) == (irmod.MalformedError, 20)


def test_each_other_kind(store):
    assert type(raised_by(store.put, "", BLUR)) is irmod.InvalidError
    assert type(raised_by(store.put, "x" * 5000, BLUR)) is irmod.LimitError
    assert type(raised_by(store.get, "nothing")) is irmod.NotFoundError
    strict = partial(irmod.Module, strict=True)
    assert type(raised_by(strict, TILES, "slang@2025.21.1")) is irmod.IncompatibleError
    assert isinstance(raised_by(irmod.Module(BLUR).save, BLUR / "below-a-file"), irmod.IoError)
    later = bytearray(irmod.Module(BLUR).to_bytes("irm"))
    later[8] = 99
    assert type(raised_by(irmod.Module, later)) is irmod.UnsupportedError
