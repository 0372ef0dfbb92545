import json
import pickle
import shutil
import subprocess
from dataclasses import asdict
from pathlib import Path

import pytest

import irmod
from support import BLUR, BLUR_DEBUG, CUTOUT, FIXTURES, TALLY, command_json, files_in


def assert_agrees(ours, theirs):
    """Each field that a report shares with the command's JSON has the same value."""
    if isinstance(ours, dict):
        shared = ours.keys() & theirs.keys()
        assert shared or not ours
        for key in shared:
            assert_agrees(ours[key], theirs[key])
    elif isinstance(ours, tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_agrees(*pair)
    else:
        assert ours == theirs


def test_check_says_what_the_command_does():
    Path("compat-fixtures/damaged.spv").write_bytes(BLUR.read_bytes()[:24])
    releases = ["dxil@1.7.2308", "slang@2026.4.1", "spirv@latest"]
    report = irmod.check("compat-fixtures", releases, target="6.5", exclude="tint*")
    options = [f"--against={it}" for it in releases] + ["--target=6.5", "--exclude=tint*"]
    assert_agrees(asdict(report), command_json("check", "compat-fixtures", *options))
    assert not report and len(report.errors) == 1
    assert {it.answer for it in report.modules} >= {"accepted", "rejected"}
    assert "damaged.spv" in str(report) and "shader model 6.8" in str(report)
    assert pickle.loads(pickle.dumps(report)) == report
    assert json.loads(json.dumps(asdict(report)))["accepted"] is False


def test_check_takes_a_device():
    phone = f"{FIXTURES}/devices/phones.json#VP_GAME_old"
    (release,) = irmod.check(BLUR, target=Path(phone)).releases
    assert [it.cause.kind for it in release.causes] == ["limit"] and release.not_judged
    (release,) = irmod.check(CUTOUT, "spirv@latest").releases
    assert "SPV_KHR_terminate_invocation" in [it.name for it in release.optional_features]


def test_check_needs_no_release():
    folders = ["compat-fixtures/spirv", "compat-fixtures/dxil"]
    report = irmod.check(folders)
    assert_agrees(asdict(report), command_json("check", *folders))
    assert report


def test_check_takes_modules_from_anywhere(store, bundle):
    files = files_in(FIXTURES / "spirv")
    store.put("game", files)
    irmod.pack(files, "x.irb")
    folders = [files, store.folder("game"), irmod.Bundle("x.irb"), "compat-fixtures/spirv"]
    modules = [BLUR, irmod.Module(CUTOUT), BLUR.read_bytes(), memoryview(CUTOUT.read_bytes())]
    for source in folders + modules:
        assert irmod.check(source, "spirv@latest")
    assert len(irmod.check(iter(folders + modules), "spirv@latest").modules) == 16


def test_check_never_passes_for_want_of_input():
    for nothing in [[], {}, {"notes.txt": b""}]:
        with pytest.raises(irmod.Error):
            irmod.check(nothing, "spirv@latest")
    with pytest.raises(irmod.InvalidError):
        irmod.check(BLUR, [])
    assert not irmod.check("nothing.spv", "spirv@latest")
    assert not irmod.check(BLUR, "dxil@latest")


def test_check_never_takes_one_module_for_another():
    with pytest.raises(irmod.InvalidError, match="a.spv"):
        irmod.check([{"a.spv": b"damaged"}, {"a.spv": BLUR.read_bytes()}], "spirv@latest")


def test_check_of_a_dialect_of_ones_own():
    (module,) = irmod.check(FIXTURES / "tally/1/primes.irm", "tally@2", schemas=TALLY).modules
    assert (module.answer, bool(module)) == ("needs-migration", False)


RULES = FIXTURES / "rules"


@pytest.mark.parametrize(
    "sides",
    [
        ("slang@2026.4.1", "slang@2026.14.1"),
        ("spirv@latest", "spirv@latest"),
        (RULES / "removed/old.toml", RULES / "removed/new.toml"),
        (BLUR, CUTOUT),
        (FIXTURES / "dxil/rays.dxil", FIXTURES / "dxil/rays-wide.dxil"),
        (FIXTURES / "slang/2025.19.1", FIXTURES / "slang/2026.14.1"),
    ],
)
def test_diff_says_what_the_command_does(sides):
    report = irmod.diff(*sides)
    assert_agrees(asdict(report), command_json("diff", *sides))
    assert bool(report) == (sides[0] == sides[1])
    assert report.summary in str(report)


def test_diff_takes_modules_from_anywhere(store, bundle):
    store.put("game", bundle)
    for folder in [store.folder("game"), dict(bundle), "all.irb", bundle]:
        assert irmod.diff("compat-fixtures", folder, exclude="2025.11.1/").verdict == "equal"
    for module in [irmod.Module(BLUR), BLUR.read_bytes()]:
        assert irmod.diff(module, BLUR) and not irmod.diff(CUTOUT, module)
    with pytest.raises(irmod.InvalidError, match="one of each"):
        irmod.diff(bundle, BLUR)


def test_the_options_for_modules():
    old = {"a.spv": BLUR.read_bytes()}
    new = old | {"b.spv": CUTOUT.read_bytes()}
    assert [it.rule for it in irmod.diff(old, new).findings] == ["module-added"]
    assert irmod.diff(old, new, exclude="b.*")
    assert irmod.diff(old, new, only_breaking=True)
    assert not irmod.diff(old, new, only_breaking=True, deny="module-added")
    assert_agrees(
        asdict(irmod.diff(BLUR, BLUR_DEBUG, ignore_debug=True)),
        command_json("diff", BLUR, BLUR_DEBUG, "--ignore-debug"),
    )
    damaged = irmod.diff(old, {"a.spv": b"damaged"})
    assert (damaged.passes, damaged.verdict, len(damaged.skipped)) == (False, "incomplete", 1)


def test_a_break_of_an_interface_can_be_waived():
    old, new = (RULES.parent / f"interface/resource-moved/{it}.spv" for it in ("old", "new"))
    assert not irmod.diff(old, new, only_breaking=True)
    Path("other.toml").write_text("waive.resource-moved.albedo = 'The host moved too.'")
    assert irmod.diff(old, new, only_breaking=True, decisions="other.toml")


def test_the_options_for_tables():
    shutil.copytree(RULES / "flags-changed", ".", dirs_exist_ok=True)
    assert irmod.diff("old.toml", "new.toml")
    denied = irmod.diff("old.toml", "new.toml", deny="flags-changed")
    assert not denied
    ops = {it.op for it in denied.findings if it.rule == "flags-changed"}
    Path("other.toml").write_text("".join(f"waive.flags-changed.{op} = 'fine'\n" for op in ops))
    waived = irmod.diff("old.toml", "new.toml", deny="flags-changed", decisions="other.toml")
    assert waived and "fine" in {it.waived for it in waived.findings}


@pytest.mark.parametrize(
    ("side", "option"),
    [
        (BLUR, {"deny": "id-reused"}),
        (BLUR, {"deny": "nothing"}),
        (BLUR, {"defines": "X"}),
        (BLUR, {"ops": "Op"}),
        ("spirv@latest", {"deny": "module-added"}),
        ("spirv@latest", {"ignore_debug": True}),
    ],
)
def test_an_option_that_cannot_apply_is_refused(side, option):
    Path("irmod.toml").touch()
    with pytest.raises(irmod.InvalidError):
        irmod.diff(side, side, **option)


def test_a_table_in_source_code():
    Path("old.h").write_text("enum Op { ADD, NEG };\nenum Other { X };\n")
    Path("new.h").write_text("enum Op { ADD,\n#ifdef WIDE\nMUL,\n#endif\nNEG };\n")
    narrow = irmod.diff("old.h", "new.h", ops="Op")
    assert narrow and "WIDE" in narrow.assumed[0]
    wide = irmod.diff("old.h", "new.h", ops="Op", defines="WIDE")
    assert not wide and "NEG" in {it.op for it in wide.findings}
    assert_agrees(asdict(wide), command_json("diff", "old.h", "new.h", "--ops=Op", "-DWIDE"))


def test_a_path_in_git():
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in [["init"], ["add", "."], [*identity, "commit", "-m", "first"]]:
        subprocess.run(["git", *arguments], check=True, capture_output=True)
    folder, file = "compat-fixtures/spirv", "compat-fixtures/spirv/blur.comp.spv"
    assert irmod.diff(f"HEAD:{folder}", folder)
    Path(file).write_bytes(CUTOUT.read_bytes())
    assert not irmod.diff(f"HEAD:{folder}", folder)
    assert irmod.diff(f"HEAD:{file}", irmod.Module(BLUR))
    assert irmod.check(f"HEAD:{file}", "spirv@latest")
