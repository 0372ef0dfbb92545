import multiprocessing
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

import irmod
from support import BLUR, CUTOUT, TILES

# Forking beside threads is what is tested.
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
PATIENCE = 60


@contextmanager
def repeating(job):
    """Runs `job` again and again on another thread."""
    is_done = threading.Event()

    def repeat():
        while not is_done.is_set():
            job()

    with ThreadPoolExecutor() as pool:
        future = pool.submit(repeat)
        try:
            yield
        finally:
            is_done.set()
        future.result()


def exit_code_of_child(job):
    child = multiprocessing.get_context("fork").Process(target=job, daemon=True)
    child.start()
    child.join(PATIENCE)
    return child.exitcode


def lets_others_run(call):
    """Whether another thread runs during `call`, although Python itself never switches threads."""
    ticks = []
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        with repeating(lambda: ticks.append(time.sleep(0.0001))):
            before = len(ticks)
            deadline = time.monotonic() + 1
            while len(ticks) == before and time.monotonic() < deadline:
                call()
            return len(ticks) > before
    finally:
        sys.setswitchinterval(interval)


def test_long_work_releases_the_gil(bundle, store):
    module = irmod.Module(TILES)
    store.put("game", bundle)
    folder = store.folder("game")
    calls = {
        "get": lambda: bundle["slang/2026.4.1/tiles.slang-module"],
        "pack": lambda: irmod.pack("compat-fixtures/spirv", "x.irb"),
        "unpack": lambda: irmod.unpack(bundle, "out"),
        "open": lambda: irmod.Module(str(TILES)),
        "save": lambda: module.to_bytes("compressed"),
        "put": lambda: store.put("a", module),
        "folder": lambda: folder["spirv/blur.comp.spv"],
        "check": lambda: irmod.check(module, "slang@latest"),
        "diff": lambda: irmod.diff(module, module),
    }
    for call in calls.values():
        call()  # Whatever a first call imports releases the GIL too.
    assert [name for name, call in calls.items() if not lets_others_run(call)] == []
    assert not lets_others_run(lambda: len(bundle))


def test_threads_share_a_bundle_until_it_is_closed(bundle):
    files = dict(bundle)

    def read_until_closed():
        with pytest.raises(ValueError, match="closed"):
            while True:
                assert dict(bundle) == files

    with ThreadPoolExecutor(4) as pool:
        readers = [pool.submit(read_until_closed) for _ in range(4)]
        time.sleep(0.2)
        bundle.close()
    for reader in readers:
        reader.result()


def compile_slowly():
    with open("compiles", "a") as log:
        log.write("x")
    time.sleep(0.3)
    return b"code"


def work(bundle, store, module, name):
    version = store.put(name, bundle[name])
    report = irmod.diff(module, store.get(name))
    return store.cached("key", compile_slowly), version, report, store.get(name)


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_objects_go_to_a_pool_and_back(bundle, store, method):
    names = [name for name in bundle if name.endswith(".spv")]
    with multiprocessing.get_context(method).Pool(3) as pool:
        job = partial(work, bundle, store, irmod.Module(BLUR))
        results = pool.map_async(job, names).get(PATIENCE)
        with pytest.raises(irmod.NotFoundError, match="nothing"):
            pool.apply_async(job, ["nothing"]).get(PATIENCE)
    for name, (code, version, report, module) in zip(names, results, strict=True):
        assert (code, [version], bytes(module)) == (b"code", store.log(name), bundle[name])
        assert report.passes == name.endswith(BLUR.name)
    assert Path("compiles").read_text() == "x"


@needs_fork
def test_a_child_uses_what_it_inherits_while_threads_of_its_parent_do(bundle, store):
    store.put("game", bundle)
    folder = store.folder("game")

    def use(name):
        assert bundle["spirv/blur.comp.spv"] == folder["spirv/blur.comp.spv"]
        store.put(name, BLUR)
        store.put(name, CUTOUT)

    with repeating(partial(use, "parent")), repeating(store.stats):
        assert [exit_code_of_child(partial(use, "child")) for _ in range(10)] == [0] * 10
    assert len(store.log("child")) == 20
    assert store.verify() == []


@needs_fork
def test_a_compile_may_fork(store):
    def compile_in_child():
        return bytes([exit_code_of_child(lambda: store.put("a", BLUR))])

    assert store.cached("key", compile_in_child) == b"\0"
    assert store.names() == ["a"]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_with_a_limit_of_one_no_thread_starts():
    def count_threads_while_packing():
        irmod.set_thread_limit(1)
        counts = set()
        with repeating(lambda: counts.add(len(os.listdir("/proc/self/task")))):
            irmod.pack("compat-fixtures", "x.irb")
        assert counts == {2}

    assert exit_code_of_child(count_threads_while_packing) == 0
