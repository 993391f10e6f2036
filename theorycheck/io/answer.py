"""The answer file: a claim's text and what was found. It is data, and never runs code."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from theorycheck.core.errors import InputError
from theorycheck.core.kinds import Domain, check_setting, part_domain
from theorycheck.io import instances
from theorycheck.io.files import read_json, write_atomically
from theorycheck.io.instances import field
from theorycheck.io.outputs import check_output, is_saved_json
from theorycheck.kernel.arrays import outside
from theorycheck.library import read
from theorycheck.mdp import MDP
from theorycheck.mdp.instance import Instance
from theorycheck.syntax.claim import Claim, Statement
from theorycheck.syntax.source import spelt

FORMAT = 2


def dump_statement(statement: Statement) -> dict[str, Any]:
    return {
        "setting": statement.setting,
        "for": statement.forall,
        "let": list(statement.let),
        "assume": list(statement.assume),
        **({"draw": list(statement.draw)} if statement.draw else {}),
        "claim": statement.claim,
    }


def load_statement(answer: Any) -> Statement:
    check_format(answer)
    data = field(answer, "claim", "The answer")
    as_read = spelt if answer["format"] == 1 else str  # there, `^` and `·` are always entrywise

    def text(key: str, default: str) -> str:
        if not isinstance(found := data.get(key, default), str):
            raise InputError(f"The claim's `{key}` is not text.")
        return as_read(found)

    def texts(key: str) -> tuple[str, ...]:
        found = data.get(key, [])
        if not isinstance(found, list) or not all(isinstance(x, str) for x in found):
            raise InputError(f"The claim's `{key}` is not a list of texts.")
        return tuple(map(as_read, found))

    field(data, "claim", "The answer's `claim`")
    if unknown := set(data) - {"setting", "for", "let", "assume", "draw", "claim"}:
        fix = "Its keys are setting, for, let, assume, draw and claim."
        raise InputError(f"The answer's `claim` has an unknown key, `{min(unknown)}`.", fix)
    parts = text("claim", ""), text("setting", "discounted"), text("for", "")
    return Statement(*parts, texts("let"), texts("assume"), texts("draw"))


def dumps(answer: Any) -> str:
    """JSON with a line for each key, and each array of numbers on one line."""
    indented = json.dumps(answer, indent=2, allow_nan=False)
    numbers = r'(?<=": )\[\n[-\s\d\[\]",/.e+]*\](?=,?\n)'
    return re.sub(numbers, lambda x: re.sub(r"\n\s*", "", x[0].replace(",\n", ", \n")), indented)


def save(answer: Any, path: Path, *, overwrite: bool = False) -> None:
    check_output(path, is_saved_json, overwrite=overwrite)
    write_atomically(path, f"{dumps(answer)}\n".encode())


def check_format(answer: Any) -> None:
    if isinstance(answer, list):
        raise InputError("This holds several answers.", "Check one theorem: `FILE.py:NAME`.")
    version = field(answer, "format", "The answer")
    if type(version) is not int or version < 1:
        raise InputError(f"The answer's `format` is {version!r}, which is no version.")
    if version > FORMAT:
        problem = f"The answer has format {version}, and this release reads up to {FORMAT}."
        raise InputError(problem, "Upgrade theorycheck.")


def claim_of(answer: Any) -> Claim:
    """The claim of an answer that holds no instance."""
    return read(load_statement(answer))


def load(path: Path, key: str = "counterexample") -> tuple[Claim, Instance]:
    """The claim of a saved answer, and the instance under the key."""
    return parse(read_json(path), key)


def parse(
    answer: Any, key: str = "counterexample", imports: tuple[str, ...] = ()
) -> tuple[Claim, Instance]:
    """As `load`. The files of a claim's learners come from the caller, never from the answer."""
    statement = replace(load_statement(answer), imports=imports)
    check_setting(statement.setting)
    if answer.get(key) is None:
        fix = "Only an answer whose verdict is refuted, rejected or found holds an instance."
        raise InputError(f"The answer has no `{key}`.", fix)
    m = instances.load_mdp(field(answer[key], "mdp", "The instance"), statement.setting)
    if answer.get("fixed_mdp") is True:
        _check_fixed_mdp(m)
        statement = replace(statement, mdp=instances.labelled(m, answer[key]))
    claim = read(statement)
    return claim, instances.load(answer[key], claim, m)


def _check_fixed_mdp(m: MDP) -> None:
    domains = {"P": part_domain("P", m.setting), "mu": Domain.SIMPLEX}
    if m.setting == "discounted":
        domains["gamma"] = Domain.DISCOUNT
    for name, domain in domains.items():
        if problem := outside(getattr(m, name)[None], domain):
            raise InputError(f"The answer's fixed MDP is damaged: `{name}` {problem}.")
