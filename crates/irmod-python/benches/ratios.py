"""Measures the installed package against its peers, and prints a table of ratios.

    pip install . zstandard
    IRMOD_CORPUS=FOLDER python crates/irmod-python/benches/ratios.py

The corpus is that of `docs/measurements.md`. Without one, the fixtures stand in. Each time is the
best of many rounds in which the sides take turns, on one thread and with a warm page cache.
"""

import argparse
import itertools
import os
import random
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import zstandard

import irmod

REPOSITORY = Path(__file__).resolve().parents[3]
SHADERS = 1000
# How many gets make a round. A short round is less often disturbed.
GETS = 100

# Does the work once, and gives the seconds that it took.
Side = Callable[[], float]


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures irmod against its peers.")
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--profile", default="release", help="that of the installed package")
    options = parser.parse_args()
    rust = ["cargo", "run", "--quiet", "--locked", f"--profile={options.profile}"]
    rust += ["--package=irmod-python", "--example=time_gets", "--"]

    print("| Work | Input | irmod | Peer | Peer's | Ratio | Target |")
    print("|---|---|--:|---|--:|--:|---|")
    for title, files in inputs().items():
        with tempfile.TemporaryDirectory() as scratch:
            archives = Archives(Path(scratch), files)
            compare_reading(title, archives, options.rounds)
            compare_gets(title, archives, rust, options.rounds)


def inputs() -> dict[str, dict[str, bytes]]:
    if "IRMOD_CORPUS" not in os.environ:
        print("IRMOD_CORPUS is not set, so the small fixtures stand in.", file=sys.stderr)
        return {"Fixtures": shaders_in(REPOSITORY / "compat-fixtures/spirv")}
    corpus = Path(os.environ["IRMOD_CORPUS"], "spirv")
    examples = shaders_in(corpus / "vulkan-examples")
    optimised = shaders_in(corpus / "permutations-optimised")
    return {
        "Small shaders": dict(itertools.islice((examples | optimised).items(), SHADERS)),
        "Permutations": shaders_in(corpus / "permutations") | optimised,
    }


def shaders_in(folder: Path) -> dict[str, bytes]:
    paths = sorted(folder.rglob("*.spv"))
    return {path.relative_to(folder.parent).as_posix(): path.read_bytes() for path in paths}


class Archives:
    """The same files in each form. A bundle and a zip are read in no order, as an engine would."""

    def __init__(self, folder: Path, files: dict[str, bytes]) -> None:
        self.files = files
        self.names = random.Random(1).sample(list(files), len(files))
        self.bundle, self.zip, self.tar = (folder / f"x.{it}" for it in ("irb", "zip", "tar.zst"))
        irmod.pack(files, self.bundle)
        with zipfile.ZipFile(self.zip, "w", zipfile.ZIP_DEFLATED) as zip_file:
            for name, file in files.items():
                zip_file.writestr(name, file)
        irmod.unpack(files, folder / "files")
        compressor = zstandard.ZstdCompressor(level=19)
        with (
            zstandard.open(self.tar, "wb", cctx=compressor) as stream,
            # The default format would give each file a second header, which is slow to read.
            tarfile.open(fileobj=stream, mode="w|", format=tarfile.GNU_FORMAT) as tar,
        ):
            for name in files:
                tar.add(folder / "files" / name, name)

    def read_bundle(self) -> dict[str, bytes]:
        with irmod.Bundle(self.bundle) as bundle:
            return {name: bundle[name] for name in self.names}

    def read_zip(self) -> dict[str, bytes]:
        with zipfile.ZipFile(self.zip) as zip_file:
            return {name: zip_file.read(name) for name in self.names}

    def read_tar(self) -> dict[str, bytes]:
        # Straight from the stream, which spares the copies that `extractfile` makes.
        with (
            zstandard.open(self.tar, "rb") as stream,
            tarfile.open(fileobj=stream, mode="r:") as tar,
        ):
            return {member.name: stream.read(member.size) for member in tar}


def compare_reading(title: str, archives: Archives, rounds: int) -> None:
    readers = [archives.read_bundle, archives.read_zip, archives.read_tar]
    for read in readers:
        assert read() == archives.files
    # On a busy machine, the wall clock is unfair to the side whose round is longer.
    clock = time.perf_counter if sys.platform == "win32" else time.process_time
    ours, zip_time, tar_time = best_of([partial(timed, read, clock) for read in readers], rounds)
    for peer, theirs, target in [("`zipfile`", zip_time, 2), ("`tar.zst`", tar_time, 1)]:
        ratio = f"{theirs / ours:.2f}x faster" if ours < theirs else f"{ours / theirs:.2f}x slower"
        cells = [f"Open, and read {len(archives.names):,}", title, f"{ours * 1e3:.1f}ms", peer]
        print_row([*cells, f"{theirs * 1e3:.1f}ms", ratio], f"{target}x", theirs / ours >= target)


def compare_gets(title: str, archives: Archives, rust: list[str], rounds: int) -> None:
    names = archives.names[:GETS]
    bundle = irmod.Bundle(archives.bundle)

    def get_each() -> None:
        for name in names:
            bundle[name]

    with gets_in_rust(rust, archives.bundle, names) as in_rust:
        times = best_of([partial(timed, get_each, time.perf_counter), in_rust], 20 * rounds)
    ours, theirs = (seconds / len(names) * 1e6 for seconds in times)
    cells = ["A get", title, f"{ours:.2f}µs", "Rust", f"{theirs:.2f}µs", f"{ours - theirs:+.2f}µs"]
    print_row(cells, "at most 1µs more", ours - theirs <= 1)


@contextmanager
def gets_in_rust(command: list[str], bundle: Path, names: list[str]) -> Iterator[Side]:
    listed = bundle.with_name("names")
    listed.write_text("\n".join(names), encoding="utf-8")
    pipe = subprocess.PIPE
    arguments = [*command, str(bundle), str(listed)]
    with subprocess.Popen(arguments, cwd=REPOSITORY, stdin=pipe, stdout=pipe, bufsize=0) as process:

        def side() -> float:
            assert process.stdin and process.stdout
            process.stdin.write(b"\n")
            return int(process.stdout.readline()) / 1e9

        side()  # Now cargo has finished building, and has become the program.
        with on_one_core(process.pid):
            yield side


@contextmanager
def on_one_core(other_process: int) -> Iterator[None]:
    """Two cores may differ in speed by more than the two sides do."""
    if sys.platform != "linux":
        yield
        return
    cores = os.sched_getaffinity(0)
    for process in (0, other_process):
        os.sched_setaffinity(process, {max(cores)})
    yield
    os.sched_setaffinity(0, cores)


def timed(work: Callable[[], object], clock: Callable[[], float]) -> float:
    start = clock()
    work()
    return clock() - start


def best_of(sides: list[Side], rounds: int) -> list[float]:
    times = [[side() for side in sides] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def print_row(cells: list[str], target: str, is_met: bool) -> None:
    verdict = target if is_met else f"{target}: **missed**"
    print(f"| {' | '.join([*cells, verdict])} |", flush=True)


if __name__ == "__main__":
    main()
