"""An MDP as a CSV list of transitions, with numbers or labels for its states and actions."""

import re
from collections.abc import Sequence
from pathlib import Path

from theorycheck.errors import InputError
from theorycheck.formats import spreadsheet
from theorycheck.formats.listing import Listing, Move, some
from theorycheck.formats.loaded import Loaded, check_size

COLUMNS = {
    "from": (
        *("from", "state", "s", "from_state", "state_from", "idstatefrom", "current_state"),
        *("source", "source_state", "src", "origin", "start_state", "s_t"),
    ),
    "action": ("action", "a", "idaction", "act", "action_id", "a_t"),
    "to": (
        *("to", "next_state", "s'", "to_state", "state_to", "idstateto", "next", "state_next"),
        *("new_state", "s_next", "next_s", "sp", "s2", "target", "target_state", "destination"),
        *("dest", "dst", "end_state", "successor", "s_t+1"),
    ),
    "probability": ("probability", "prob", "p", "pr", "transition_probability", "transition_prob"),
    "reward": ("reward", "r", "rew", "rewards", "payoff", "r_t"),
    "done": ("done", "terminal", "terminated", "is_terminal", "is_done"),
}
_FLAGS = dict.fromkeys(("1", "1.0", "true", "yes", "y", "t"), True) | dict.fromkeys(
    ("0", "0.0", "false", "no", "n", "f", ""), False
)
_WHOLE = re.compile(r"([-+]?[0-9]{1,18})(?:[.,]0+)?")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")


def load(path: Path) -> Loaded:
    sheet = spreadsheet.read(path, COLUMNS, optional=["done"])
    cells, n = sheet.columns, len(sheet.lines)
    if not n:
        raise InputError(f"{path} has a header, but no transitions.")
    states, places = _index(cells["from"] + cells["to"], sheet.lines * 2, "state")
    actions, choices = _index(cells["action"], sheet.lines, "action")
    check_size(len(states), len(actions), transitions=n)
    (p, reward), remarks = spreadsheet.read_numbers(sheet, ["probability", "reward"], "probability")
    if sheet.ignored:
        remarks.append(f"these columns are not read: {some(sheet.ignored)}.")
    listing = Listing(states, actions, remarks=remarks)
    for k, line in enumerate(sheet.lines):
        flag = cells["done"][k] if "done" in cells else ""
        if (ends := _FLAGS.get(flag.lower())) is None:
            raise InputError(f"Line {line} has `{flag}` for a terminal flag.", "Write 1 or 0.")
        listing.moves[places[k], choices[k]].append(
            Move(places[n + k], p[k], reward[k], ends, line)
        )
    return listing.build()


def _index(cells: list[str], lines: Sequence[int], noun: str) -> tuple[tuple[str, ...], list[int]]:
    """The names, and each cell's place among them: numbers by size, labels as they first appear."""
    wholes = {cell: _WHOLE.fullmatch(cell) for cell in cells}
    if all(wholes.values()) and not any(map(_THOUSANDS.fullmatch, wholes)):
        names = {cell: str(int(parts[1])) for cell, parts in wholes.items() if parts}
        order = sorted(set(names.values()), key=int)
    else:
        names, order = {cell: cell for cell in wholes}, list(wholes)
    folded: dict[str, str] = {}
    for name in order:
        # `N` and `n` may well be two things, but `High` and `high` are a slip.
        key = " ".join(name.casefold().split()) if len(name) > 1 else name
        if (other := folded.setdefault(key, name)) != name:
            first, second = (lines[cells.index(x)] for x in (other, name))
            raise InputError(
                f"The {noun} `{other}` on line {first} and `{name}` on line {second} differ only "
                "in case or spacing.",
                "Spell them alike if they are one, and rename one if they are two.",
            )
    places = {name: k for k, name in enumerate(order)}
    return tuple(order), [places[names[cell]] for cell in cells]
