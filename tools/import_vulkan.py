"""Prints schemas/devices/vulkan.toml: what supplies each SPIR-V capability and extension.

python3 tools/import_vulkan.py VK_XML DECISIONS RELEASE
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, parse

import tomllib

FIRST_VERSION = "VK_VERSION_1_0"


@dataclass(frozen=True)
class Decisions:
    """The tables of schemas/decisions/vulkan.toml."""

    members: dict[str, list[str]]
    renamed: dict[str, dict[str, str]]
    required: dict[str, list[str]]


def is_for_vulkan(element: Element) -> bool:
    apis = element.get("supported") or element.get("api") or "vulkan"
    return "vulkan" in apis.split(",")


def public_name(name: str) -> str:
    """A version is listed in parts, such as VK_COMPUTE_VERSION_1_1."""
    return re.sub(r"^VK_[A-Z]+_VERSION_(?=\d_\d+$)", "VK_VERSION_", name)


def cases_of(expression: str) -> list[list[str]]:
    """The cases in which a `depends` holds: `a+(b,c)` gives [a, b] and [a, c]."""
    tokens: list[str] = re.findall(r"[\w:]+|\S", expression)

    def operand() -> list[list[str]]:
        token = tokens.pop(0)
        return chain() if token == "(" else [[token]]

    def chain() -> list[list[str]]:
        # The two operators have the same precedence.
        cases = operand()
        while tokens and (operator := tokens.pop(0)) != ")":
            right = operand()
            cases = cases + right if operator == "," else [a + b for a in cases for b in right]
        return cases

    return chain() if tokens else [[]]


class Registry:
    """The structs of features and properties, and the versions and extensions that have them."""

    def __init__(self, root: Element, decisions: Decisions) -> None:
        self.root = root
        self.renamed = decisions.renamed
        self.structs = {
            it.attrib["name"]: it for it in root.findall("types/type[@category='struct']")
        }
        self.requirements = [
            (public_name(owner.attrib["name"]), block)
            for owner in root.findall("feature") + root.findall("extensions/extension")
            for block in owner.findall("require")
            if is_for_vulkan(owner) and is_for_vulkan(block)
        ]
        self.owners: dict[str, set[str]] = defaultdict(set)
        for owner, block in self.requirements:
            for required in block.findall("type"):
                self.owners[required.attrib["name"]].add(owner)

    def fields(self, struct: str) -> dict[str, Element]:
        element = self.structs[struct]
        if alias := element.get("alias"):
            return self.fields(alias)
        return {it.findtext("name", ""): it for it in element.findall("member")}

    def member(self, struct: str, field: str) -> str:
        """The one name of a feature or a property, whichever struct holds it."""
        link = self.fields(struct)[field].get("featurelink")
        return link or self.renamed.get(struct, {}).get(field, field)

    def original(self, struct: str) -> str:
        return self.structs[struct].get("alias", struct)

    def places(self, struct: str, field: str) -> list[tuple[str, str]]:
        """Each struct and field that holds the same member, the one to recommend first."""
        member = self.member(struct, field)

        def is_core(name: str) -> bool:
            return any(it.startswith("VK_VERSION") for it in self.owners[self.original(name)])

        def is_related(other: str) -> bool:
            if self.original(other) == self.original(struct):
                return True
            is_same_sort = ("Features" in other) == ("Features" in struct)
            return is_same_sort and is_core(other) and is_core(struct)

        found = [
            (other, other_field)
            for other in self.structs
            if other.startswith("VkPhysicalDevice") and self.owners[other] and is_related(other)
            for other_field in self.fields(other)
            if self.member(other, other_field) == member
        ]
        return sorted(
            found, key=lambda it: (self.original(it[0]) != it[0], "Vulkan1" in it[0], it[0])
        )

    def flags(self, struct: str, field: str) -> dict[str, str]:
        """Each spelling of each bit of a mask, with its present name. Empty for another type."""
        bits = self.fields(struct)[field].findtext("type", "").replace("Flags", "FlagBits")
        values = self.root.findall(f"enums[@name='{bits}']/enum")
        for _, block in self.requirements:
            values += block.findall(f"enum[@extends='{bits}']")
        return {
            it.attrib["name"]: it.get("alias", it.attrib["name"])
            for it in values
            if "value" not in it.attrib
        }


class Facts:
    """All that irmod keeps of a registry."""

    def __init__(self, registry: Registry, decisions: Decisions) -> None:
        self.registry = registry
        self.places: dict[str, list[tuple[str, str]]] = {}
        self.capabilities = self.suppliers("spirvcapabilities")
        self.extensions = self.suppliers("spirvextensions")
        for struct, fields in decisions.members.items():
            for field in fields:
                self.keep(struct, field)
        self.implied: dict[str, list[list[str]]] = defaultdict(list)
        for version, names in decisions.required.items():
            for name in names:
                self.implied[name].append([version])
        while self.add_implied():
            pass

    def keep(self, struct: str, field: str) -> str:
        member = self.registry.member(struct, field)
        places = self.registry.places(struct, field)
        if self.places.setdefault(member, places) != places:
            sys.exit(f"two members are called {member}")
        return member

    def suppliers(self, section: str) -> dict[str, list[str]]:
        return {
            it.attrib["name"]: list(dict.fromkeys(map(self.supplier, it.findall("enable"))))
            for it in self.registry.root.findall(f"{section}/*")
        }

    def supplier(self, enable: Element) -> str:
        given = enable.attrib
        if "struct" in given:
            return self.keep(given["struct"], given["feature"])
        if "property" in given:
            member = self.keep(given["property"], given["member"])
            flags = self.registry.flags(given["property"], given["member"])
            return flags[given["value"]] if flags else member
        return public_name(given.get("version") or given["extension"])

    def required_features(self) -> Iterator[tuple[str, list[str]]]:
        """Each feature that a device must have, with all that it takes for that to be so."""
        for owner, block in self.registry.requirements:
            for feature in block.findall("feature"):
                struct, field = feature.attrib["struct"], feature.attrib["name"]
                # Where one of several is required, none is certain.
                if "," in field:
                    continue
                member = self.registry.member(struct, field)
                if (struct, field) in self.places.get(member, []):
                    for case in cases_of(block.get("depends", "")):
                        yield member, [owner, *case]

    def add_implied(self) -> bool:
        """Whether there were more. A condition may name a feature that is itself required."""
        has_grown = False
        for member, case in list(self.required_features()):
            names = [self.keep(*it.split("::")) if "::" in it else public_name(it) for it in case]
            if names not in self.implied[member]:
                self.implied[member].append(names)
                has_grown = True
        return has_grown

    def requires(self, member: str) -> list[str]:
        """The first version that has a member, and the extensions that do."""
        owners = {it for struct, _ in self.places[member] for it in self.registry.owners[struct]}
        versions = sorted(it for it in owners if it.startswith("VK_VERSION"))
        return [] if FIRST_VERSION in versions else versions[:1] + sorted(owners - set(versions))


def print_table(title: str, comment: str, rows: Mapping[str, Iterable[object]]) -> None:
    print(f"\n# {comment}\n[{title}]")
    for name, values in sorted(rows.items()):
        if values:
            print(f"{name} = {json.dumps(list(values))}")


def main(vk_xml: str, decisions_file: str, release: str) -> None:
    decisions = Decisions(**tomllib.loads(Path(decisions_file).read_text(encoding="utf-8")))
    registry = Registry(parse(vk_xml).getroot(), decisions)
    facts = Facts(registry, decisions)
    places = {name: ["::".join(it) for it in found] for name, found in facts.places.items()}
    requires = {name: facts.requires(name) for name in places}
    flags: dict[str, list[str]] = defaultdict(list)
    aliases: dict[str, list[str]] = defaultdict(list)
    for member, found in facts.places.items():
        for spelling, name in registry.flags(*found[0]).items():
            (flags[member] if spelling == name else aliases[name]).append(spelling)

    print("# Written by tools/regenerate-schemas, from the Vulkan registry.")
    print(f"release = {json.dumps(release)}")
    print_table("capabilities", "Any of these supplies the SPIR-V capability.", facts.capabilities)
    print_table("extensions", "Any of these supplies the SPIR-V extension.", facts.extensions)
    print_table("places", "Where a profile may state a feature or a property.", places)
    print_table("requires", "A member counts only with one of these.", requires)
    print_table("flags", "The bits of a property that is a mask.", flags)
    print_table("aliases", "Other names for a bit.", aliases)
    print_table("implied", "A device has it if it has all that is in one list.", facts.implied)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
