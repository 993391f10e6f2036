"""Refute, prove and teach claims about finite Markov decision processes.

The names here are imported on first use, so that the command line and pytest start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from theorycheck.checking import check, evaluate
    from theorycheck.engine.result import Result, Verdict
    from theorycheck.engine.shapes import Ranges
    from theorycheck.errors import InputError
    from theorycheck.formats.gym import to_gymnasium
    from theorycheck.formats.sources import export, load
    from theorycheck.mdp import MDP

__all__ = [
    "MDP",
    "InputError",
    "Ranges",
    "Result",
    "Verdict",
    "check",
    "evaluate",
    "export",
    "load",
    "to_gymnasium",
]

_HOMES = {
    "MDP": "mdp",
    "InputError": "errors",
    "Ranges": "engine.shapes",
    "Result": "engine.result",
    "Verdict": "engine.result",
    "check": "checking",
    "evaluate": "checking",
    "export": "formats.sources",
    "load": "formats.sources",
    "to_gymnasium": "formats.gym",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'theorycheck' has no attribute '{name}'")
    return getattr(import_module(f"theorycheck.{_HOMES[name]}"), name)
