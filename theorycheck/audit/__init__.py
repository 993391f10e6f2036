"""Hold your own solver or learner to the theorems, from the command line or in a test.

    def test_my_solver():
        assert_passes(solve, max_gamma=0.99)

The code is given as a callable or as "FILE.py:NAME", and runs in a child process. The names
here are imported on first use, so that the child starts without the language and the search.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from theorycheck.audit.auditing import (
        assert_learns,
        assert_passes,
        assert_solves,
        assert_solves_env,
        audit,
    )
    from theorycheck.audit.report import Finding, Report

__all__ = [
    "Finding",
    "Report",
    "assert_learns",
    "assert_passes",
    "assert_solves",
    "assert_solves_env",
    "audit",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    home = "report" if name in ("Finding", "Report") else "auditing"
    return getattr(import_module(f"{__name__}.{home}"), name)
