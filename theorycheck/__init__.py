"""Refute, prove and teach claims about finite Markov decision processes.

The names here are imported on first use, so that the command line and pytest start quickly.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from theorycheck.checking import check as check
    from theorycheck.checking import evaluate as evaluate
    from theorycheck.engine.result import Result as Result
    from theorycheck.engine.result import Verdict as Verdict
    from theorycheck.engine.shapes import Ranges as Ranges
    from theorycheck.errors import InputError as InputError
    from theorycheck.formats.gym import to_gymnasium as to_gymnasium
    from theorycheck.formats.sources import export as export
    from theorycheck.formats.sources import load as load
    from theorycheck.mdp import MDP as MDP
    from theorycheck.proving import check_proof as check_proof
    from theorycheck.proving import prove as prove
    from theorycheck.teaching.explaining import explain as explain

_HOMES = {
    "MDP": "mdp",
    "InputError": "errors",
    "Ranges": "engine.shapes",
    "Result": "engine.result",
    "Verdict": "engine.result",
    "check": "checking",
    "check_proof": "proving",
    "prove": "proving",
    "evaluate": "checking",
    "explain": "teaching.explaining",
    "export": "formats.sources",
    "load": "formats.sources",
    "to_gymnasium": "formats.gym",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'theorycheck' has no attribute '{name}'")
    return getattr(import_module(f"theorycheck.{_HOMES[name]}"), name)


# In a notebook, theorems, results and MDPs display as mathematics and diagrams.
if (_ipython := sys.modules.get("IPython")) and (_shell := _ipython.get_ipython()):
    import_module("theorycheck.teaching.notebook").load_ipython_extension(_shell)
