import pickle
import struct
from collections import Counter
from pathlib import Path

import pytest

import irmod
from support import BLUR, FIXTURES, TALLY, TILES, command_json, run

NATIVE = [BLUR, TILES, FIXTURES / "dxil/tint.dxil"]
SEVEN = b".dialect tally\n.release 1\n%n = number 7\nprint %n\n"


@pytest.mark.parametrize("path", NATIVE)
@pytest.mark.parametrize("form", ["native", "irm", "compressed", "text"])
def test_each_form_gives_the_native_file_back(path, form):
    module = irmod.Module(path)
    again = irmod.Module(bytearray(module.to_bytes(form)))
    again.verify()
    assert bytes(again) == path.read_bytes()
    assert again.digest == module.digest


@pytest.mark.parametrize("path", NATIVE)
def test_it_says_what_the_command_does(path):
    module, info = irmod.Module(path), command_json("info", path)
    assert (module.dialect, module.digest) == (info["dialect"], info["digest"])
    counts = Counter(instruction.op for instruction in module)
    assert counts == {op.name: op.count for op in module.ops}
    assert counts.items() >= {op["name"]: op["count"] for op in info["ops"]}.items()
    assert module.interface == info["interface"]
    assert module.interface["entry_points"] or module.interface["exports"]
    assert module.dump() == run("dump", path).stdout


def test_spirv_opcodes_and_ids_are_those_in_the_file():
    words = [word for (word,) in struct.iter_unpack("<I", BLUR.read_bytes())]
    opcodes, place = [], 5
    while place < len(words):
        opcodes.append(words[place] & 0xFFFF)
        place += words[place] >> 16
    module = irmod.Module(BLUR)
    assert [it.opcode for it in module] == opcodes
    assert 0 < max(it.native_id or 0 for it in module) < words[3]


def test_references_and_nesting():
    module = irmod.Module(BLUR)
    (entry,) = (it for it in module if it.op == "OpEntryPoint")
    _, function, name, *_ = entry.operands
    assert (function.op, function.type.op, name) == ("OpFunction", "OpTypeVoid", b"main")
    assert function == module.symbol("main") == module[function.index]
    assert irmod.Symbol("main", "entry-point", function.index) in module.symbols
    assert function.children[0].op == "OpLabel"
    flat = [it for root in module.roots for it in [root, *root.descendants()]]
    assert flat == list(module)
    assert len(set(flat)) == len(module)
    assert function != irmod.Module(BLUR)[function.index]
    with pytest.raises(KeyError, match="nothing"):
        module.symbol("nothing")


def test_it_is_indexed_as_a_list_is():
    module = irmod.Module(BLUR)
    listed = list(module)
    for key in [0, -1, -len(listed), slice(3, 9), slice(None, None, -7), slice(10**6, None)]:
        assert module[key] == listed[key]
    assert list(reversed(module)) == listed[::-1]
    for index in [len(listed), -len(listed) - 1]:
        with pytest.raises(IndexError):
            module[index]


def test_an_instruction_outlives_its_module_and_its_file():
    irmod.Module(BLUR).save("blur.irm")
    last = irmod.Module("blur.irm")[-1]
    Path("blur.irm").unlink()
    assert last.op == "OpFunctionEnd"


def test_each_release_reads_an_op_as_its_own():
    def read_under(release):
        module = irmod.Module(TILES).read_as(release)
        found = next(it for it in module if it.op == "constexprAdd")
        return found.recognized, found.opcode, found.reader_opcode, len(found.operands)

    assert read_under("slang@2026.4.1") == (True, 737, 737, 2)
    assert read_under("2026.14.1") == (True, 737, 825, 2)
    assert read_under("slang@2025.21.1") == (False, 737, None, 2)
    assert {"slang@2026.4.1", "slang@2025.21.1"} < set(irmod.releases("slang"))


def test_a_reader_may_refuse():
    with pytest.raises(irmod.IncompatibleError, match="constexprAdd"):
        irmod.Module(TILES, "slang@2025.21.1", strict=True)
    with pytest.raises(irmod.InvalidError, match="dialect"):
        irmod.Module(TILES, "spirv@latest")
    with pytest.raises(irmod.NotFoundError):
        irmod.Module(TILES, "slang@1999")


def test_a_dialect_of_ones_own_is_migrated():
    module = irmod.Module(SEVEN, schemas=TALLY)
    assert (module.writer, module.reader) == ("tally@1", "tally@1")
    assert module[1].operands == (module[0],)
    migrated = pickle.loads(pickle.dumps(module.read_as("2")))
    assert migrated[1].operands == (migrated[0], 1)
    assert bytes(migrated) == bytes(module)


def test_a_working_table_reads_what_has_no_release():
    Path("ops.toml").write_text("dialect = 'calc'\nops = { add = {} }")
    module = irmod.Module(b'.dialect calc\nadd 1, "a", null', schemas=[Path("ops.toml")])
    assert [(it.op, it.recognized, it.operands) for it in module] == [
        ("add", True, (1, b"a", None))
    ]


def test_a_module_needs_no_schema():
    module = irmod.Module(FIXTURES / "tally/3/hello.irm")
    assert module.reader is None
    assert "call" in {it.op for it in module if not it.recognized}
    with pytest.raises(irmod.NotFoundError, match="`schemas=` adds another"):
        module.read_as("latest")


def test_save_goes_by_the_extension():
    module = irmod.Module(BLUR)
    for name, form in [("a.spv", "native"), ("a.irm", "irm"), ("a.irt", "text")]:
        module.save(Path(name))
        assert Path(name).read_bytes() == module.to_bytes(form)
    with pytest.raises(ValueError, match="no form"):
        module.save("a.spv", "zip")


def test_attachments_and_locations():
    module = irmod.Module(FIXTURES / "slang/2026.14.1/tiles-debug.slang-module")
    assert module.attachments and all(type(it) is bytes for it in module.attachments.values())
    assert any(it.location is not None for it in module)


def test_a_damaged_module_raises_and_is_never_misread():
    sound = irmod.Module(BLUR).to_bytes("irm")
    expected = irmod.Module(sound).dump()
    refused = 0
    for place in range(0, len(sound), 37):
        damaged = bytearray(sound)
        damaged[place] ^= 1
        try:
            module = irmod.Module(damaged)
            assert all(it.op and it.operands is not None for it in module)
            assert module.dump() == expected
        except (irmod.MalformedError, irmod.UnsupportedError):
            refused += 1
    assert refused > len(sound) // 50
