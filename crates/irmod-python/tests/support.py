import json
import subprocess
from pathlib import Path

import irmod

REPOSITORY = Path(__file__).resolve().parents[3]
FIXTURES = REPOSITORY / "compat-fixtures"
BLUR = FIXTURES / "spirv/blur.comp.spv"
BLUR_DEBUG = FIXTURES / "spirv/blur-debug.comp.spv"
CUTOUT = FIXTURES / "spirv/cutout.frag.spv"
TILES = FIXTURES / "slang/2026.4.1/tiles.slang-module"
TALLY = REPOSITORY / "examples/tally/language/v3/ops.toml"


def files_in(folder):
    paths = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def run(*arguments):
    return subprocess.run(
        [irmod.command(), *arguments], capture_output=True, text=True, check=False
    )


def command_json(*arguments):
    return json.loads(run(*arguments, "--format", "json").stdout)
