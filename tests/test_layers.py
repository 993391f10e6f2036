"""Imports run one way, in the order that the contributors' page gives."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TABLE = (ROOT / "docs" / "contributing.md").read_text("utf-8").split("## Layers")[1].split("##")[0]
ORDER = [x for row in re.findall(r"^\|(.*?)\|", TABLE, re.M) for x in re.findall(r"`(\w+)", row)]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)


def test_every_part_has_a_layer():
    parts = {path.stem for path in (ROOT / "theorycheck").iterdir()}
    assert parts - {"py", "__pycache__"} == set(ORDER)


@pytest.mark.parametrize("part", ORDER)
def test_a_part_imports_only_earlier_ones(part):
    home = ROOT / "theorycheck" / part
    files = home.rglob("*.py") if home.is_dir() else [home.with_suffix(".py")]
    used = {x[1] for path in files for x in imported(path) if x[0] == "theorycheck"}
    assert used <= set(ORDER[: ORDER.index(part) + 1])


def test_the_oracles_share_no_code_with_the_package():
    oracles = list((ROOT / "tests" / "oracles").glob("*.py"))
    assert oracles
    assert not [x for path in oracles for x in imported(path) if x[0] == "theorycheck"]
