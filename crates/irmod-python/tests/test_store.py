import logging
import pickle
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

import irmod
from support import BLUR, CUTOUT, FIXTURES, TALLY, TILES, command_json, files_in, run


def test_versions_tags_and_removal(store):
    first = store.put("a", BLUR, tags=["stable", "old"])
    second = store.put("a", CUTOUT.read_bytes())
    assert store.put("a", irmod.Module(CUTOUT)) == second
    assert (str(first), first.tags, first.dialect) == ("a@1", ("old", "stable"), "spirv")
    assert abs(first.time - datetime.now(timezone.utc)) < timedelta(minutes=5)
    assert store.log("a") == [first, second]
    for version in [1, "1", "stable", first.digest, first.digest[:8]]:
        assert bytes(store.get("a", version)) == BLUR.read_bytes()
    assert bytes(store.get("a")) == CUTOUT.read_bytes()

    assert store.tag("a", "stable").number == 2
    store.untag("a", "old")
    assert [version.tags for version in store.log("a")] == [(), ("stable",)]
    held = store.get("a", 1)
    assert store.remove("a", 1).number == 1
    assert [version.number for version in store.remove_all("a")] == [2]
    assert store.gc().freed > 0
    assert "a" not in store
    assert bytes(held) == BLUR.read_bytes()
    with pytest.raises(KeyError):
        store.get("a")


def test_the_command_shares_the_store(store):
    version = store.put("a@b ' ü", TILES)
    assert command_json("store", "log", "a@b ' ü")["digest"] == version.digest
    run("store", "put", "theirs", BLUR).check_returncode()
    assert list(store) == ["a@b ' ü", "theirs"]
    assert store.names("th") == ["theirs"]


def test_put_many_is_all_or_none(store):
    with pytest.raises(irmod.MalformedError, match="bad"):
        store.put_many({"good": BLUR, "bad": b"no module"})
    assert store.names() == []
    versions = store.put_many({"b": BLUR, "a": "compat-fixtures/dxil"}, tags="v1")
    assert [(it.name, it.tags) for it in versions] == [("b", ("v1",)), ("a", ("v1",))]


def test_the_newest_that_a_release_accepts(store):
    for release in ["2025.19.1", "2026.14.1"]:
        store.put("lighting", FIXTURES / "slang" / release / "lighting.slang-module")
    assert store.get("lighting", accepted_by="slang@2025.19.1").writer == "slang@2025.19.1"
    with pytest.raises(irmod.IncompatibleError):
        store.get("lighting", accepted_by="slang@2026.4.1")
    with pytest.raises(irmod.InvalidError):
        store.get("lighting", 1, accepted_by="slang@2025.19.1")


def test_a_folder_is_a_mapping(store, bundle):
    files = files_in("compat-fixtures")
    digests = {store.put("game", it).digest for it in [Path("compat-fixtures"), files, bundle]}
    assert len(digests) == 1
    folder = store.folder("game")
    store.put("game", folder, exclude="*.hlsl")
    assert folder == files == pickle.loads(pickle.dumps(folder))
    assert list(folder) == sorted(files)
    assert folder.version.number == 1
    assert "spirv" not in folder and folder.get("spirv") is None
    assert store.folder("game").keys() == {name for name in files if not name.endswith(".hlsl")}
    irmod.pack(folder, "again.irb")
    assert Path("again.irb").read_bytes() == Path("all.irb").read_bytes()
    with pytest.raises(irmod.InvalidError, match="folder"):
        store.get("game")


def test_a_collected_file_is_not_taken_for_one_that_was_never_there(store):
    store.put("game", {"a": b"1"})
    folder = store.folder("game")
    store.remove_all("game")
    store.gc()
    with pytest.raises(irmod.InvalidError):
        folder.get("a")


def test_the_store_is_left_out_of_a_folder(store):
    store.put("all", ".")
    assert all(name.startswith("compat-fixtures/") for name in store.folder("all"))


def test_the_cache_compiles_once_for_each_key(store):
    keys = ["a", ("a", "b"), ["ab"], ("b", b"a"), ("a", "")]
    for number, key in enumerate(keys):
        assert store.cached(key, lambda number=number: bytearray([number])) == bytes([number])
    assert [store.cached(key, pytest.fail)[0] for key in keys] == list(range(len(keys)))
    store.close()
    stats = irmod.Store().stats()
    assert (stats.hits, stats.misses, stats.entries) == (5, 5, 5)
    assert (stats.misses_by_reason, stats.uncached_by_reason) == ({"other": 5}, {})


def test_a_failed_compile_is_raised_and_not_cached(store):
    with pytest.raises(ZeroDivisionError):
        store.cached("key", lambda: 1 / 0)
    with pytest.raises(TypeError, match="bytes-like"):
        store.cached("key", lambda: "text")
    assert store.cached("key", lambda: store.cached("inner", lambda: b"")) == b""


@pytest.mark.parametrize("key", [{"flag": "value"}, {"a", "b"}, 1, ("a", Path("b")), ()])
def test_a_key_that_could_mislead_is_refused(store, key):
    with pytest.raises((TypeError, ValueError)):
        store.cached(key, lambda: b"")


def test_trouble_with_the_cache_is_logged(bundle, caplog):
    assert irmod.Store("all.irb").cached("key", lambda: b"code") == b"code"
    ((logger, level, message),) = caplog.record_tuples
    assert (logger, level) == ("irmod", logging.WARNING)
    assert "read-only" in message


def test_the_size_of_the_cache_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv("IRMOD_CACHE_SIZE", "1B")
    with irmod.Store(cache_size=10**6) as roomy:
        roomy.cached("key", lambda: b"code")
        assert roomy.gc(dry_run=True).entries == 0
    assert irmod.Store().gc(dry_run=True).entries == 1


def test_upkeep(store):
    for path in [BLUR, CUTOUT, TILES]:
        store.put("a", path)
    store.cached("key", lambda: b"code")
    assert store.gc(max_age=timedelta(days=1)).entries == 0
    assert store.gc(max_size=0).entries == 1
    assert [it.number for it in store.gc(keep=2, dry_run=True).versions] == [1]
    assert store.compact(older_than=timedelta(days=1)).compressed == 0
    assert store.compact().compressed == 3
    assert store.verify() == []
    with pytest.raises(ValueError):
        store.gc(keep=0)


def test_verify_finds_damage(store):
    store.put("a", BLUR)
    store.close()
    (pack,) = (path for path in (store.path / "packs").rglob("*") if path.is_file())
    content = bytearray(pack.read_bytes())
    content[len(content) // 2] ^= 1
    pack.unlink()
    pack.write_bytes(content)
    (damage,) = irmod.Store().verify()
    assert damage.versions == (("a", 1),)
    assert isinstance(damage.cause, irmod.MalformedError)


def test_push_pull_and_export(store, tmp_path):
    url = (tmp_path / "remote").as_uri()
    store.put_many({"a": BLUR, "b": CUTOUT}, tags="v1")
    assert store.push(url, names=[]).versions == 0
    assert store.push(url, names="a") == irmod.Transfer(versions=1, tags=1, diverged=())
    assert store.push(url).versions == 1
    other = irmod.Store("other", remote=url)
    assert bytes(other.get("a")) == BLUR.read_bytes()
    assert other.pull().versions == 1

    assert store.export("x.irb") == 2
    assert irmod.Store("x.irb").log("a") == store.log("a")
    assert irmod.Store("third").pull(irmod.Bundle("x.irb"), names=["b"]).versions == 1


def test_a_pull_that_leaves_something_out_raises(store, tmp_path):
    url = (tmp_path / "remote").as_uri()
    digest = store.put_many({"a": BLUR, "b": CUTOUT})[0].digest
    store.push(url)
    (module,) = (tmp_path / "remote").rglob(f"*{digest[4:]}*")
    module.write_bytes(b"damaged")
    other = irmod.Store("other")
    with pytest.raises(irmod.MalformedError):
        other.pull(url)
    assert bytes(other.get("b")) == CUTOUT.read_bytes()


def test_a_dialect_of_ones_own():
    store = irmod.Store(schemas=TALLY)
    store.put("hello", FIXTURES / "tally/3/hello.irm")
    assert all(it.recognized for it in pickle.loads(pickle.dumps(store)).get("hello"))
    irmod.pack(FIXTURES / "tally/3", "x.irb")
    assert irmod.Store("x.irb").get("hello.irm").dialect == "tally"


def test_opening_and_closing(monkeypatch):
    with pytest.raises(irmod.NotFoundError):
        irmod.Store("nowhere", create=False)
    with irmod.Store("relative") as store:
        monkeypatch.chdir("compat-fixtures")
        store.put("a", BLUR)
    assert irmod.Store("../relative").names() == ["a"]
    with pytest.raises(ValueError, match="closed"):
        store.names()


def test_a_read_only_remote_is_read_and_never_written(tmp_path):
    url = (tmp_path / "remote").as_uri()
    irmod.Store("ci", remote=url).cached("shared", lambda: b"a")
    before = files_in(tmp_path / "remote")
    reader = pickle.loads(pickle.dumps(irmod.Store("own", remote=url, remote_read_only=True)))
    assert reader.cached("shared", pytest.fail) == b"a"
    assert reader.cached("own", lambda: b"b") == b"b"
    with pytest.raises(irmod.Error, match="read-only"):
        reader.push()
    assert files_in(tmp_path / "remote") == before
