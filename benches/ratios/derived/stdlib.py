"""Prints the code objects of Python's standard library as JSON, for the benchmark of the derive.

Usage: python3 stdlib.py INSTRUCTIONS

It takes modules in the order of their names until they have that many instructions.
"""

import dis
import json
import sys
import sysconfig
from pathlib import Path
from types import CodeType


def scalar(value: object) -> object:
    if value is None:
        return "None"
    if isinstance(value, bool):
        return {"Bool": value}
    if isinstance(value, int) and abs(value) < 2**63:
        return {"Int": value}
    if isinstance(value, float) and abs(value) < float("inf"):
        return {"Float": value}
    if isinstance(value, bytes):
        return {"Bytes": list(value)}
    text = value if isinstance(value, str) else repr(value)
    return {"Str": text.encode(errors="replace").decode()}


def add(code: CodeType, functions: list[object]) -> int:
    """Appends the code object after those that it holds, and counts all their instructions."""
    count = 0
    constants: list[object] = []
    for value in code.co_consts:
        if isinstance(value, CodeType):
            count += add(value, functions)
            constants.append({"Code": len(functions) - 1})
        elif isinstance(value, tuple):
            constants.append({"Tuple": [scalar(item) for item in value]})
        else:
            constants.append(scalar(value))
    instructions: list[object] = []
    locations = []
    for it in dis.get_instructions(code):
        variant = it.opname.title().replace("_", "")
        instructions.append(variant if it.arg is None else {variant: it.arg})
        at = it.positions or dis.Positions()
        locations.append({"line": at.lineno or 0, "column": at.col_offset or 0})
    functions.append(
        {
            "name": code.co_name,
            "arguments": code.co_argcount,
            "flags": code.co_flags,
            "instructions": instructions,
            "locations": locations,
            "constants": constants,
            "names": code.co_names,
            "variables": code.co_varnames,
        }
    )
    return count + len(instructions)


def main() -> None:
    modules = []
    left = int(sys.argv[1])
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py")):
        functions: list[object] = []
        left -= add(compile(path.read_bytes(), path.name, "exec"), functions)
        modules.append(functions)
        if left <= 0:
            break
    json.dump(modules, sys.stdout)


main()
