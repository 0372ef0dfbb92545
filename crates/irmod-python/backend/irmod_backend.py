"""The build backend: maturin's, after a step that spares it much work.

The wheel holds a module and the `irmod` command. Left alone, `build.rs` compiles the library a
second time for the command. Built first, the command and the module share it.
"""

import argparse
import json
import os
import subprocess
from collections.abc import Mapping
from typing import Any

import maturin
from maturin import build_sdist, prepare_metadata_for_build_wheel

__all__ = ["build_sdist", "build_wheel", "prepare_metadata_for_build_wheel"]

# A toolchain that maturin fetched for itself would come too late for the command.
os.environ["MATURIN_NO_INSTALL_RUST"] = "1"
os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"

Settings = Mapping[str, Any] | None


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    os.environ["IRMOD_BUILT_COMMAND"] = build_command(config_settings)
    return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)


def build_command(settings: Settings) -> str:
    # With both packages named, the dependencies get the features that the module will need.
    packages = ["--package", "irmod", "--package", "irmod-python"]
    cargo = ["cargo", "build", "--locked", *packages, "--bin", "irmod", *cargo_options(settings)]
    output = subprocess.check_output([*cargo, "--message-format=json-render-diagnostics"])
    messages = map(json.loads, output.splitlines())
    (executable,) = (message["executable"] for message in messages if message.get("executable"))
    return str(executable)


def cargo_options(settings: Settings) -> list[str]:
    """Those of maturin's options that say how and where to build."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--profile", default="release")
    parser.add_argument("--target")
    parser.add_argument("--target-dir")
    options, _ = parser.parse_known_args(maturin.get_maturin_pep517_args(settings))
    return [f"--{name.replace('_', '-')}={value}" for name, value in vars(options).items() if value]
