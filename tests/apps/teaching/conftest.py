from dataclasses import replace
from importlib import import_module

import pytest

from tests import support

# The efforts of the searches that mark an answer, by module and name.
EFFORTS = {
    "needed": {"LONG_SEARCH": 0.03, "BRIEF": 0.03},
    "repair": {"LONG_SEARCH": 0.03, "BRIEF": 0.03, "_WORST_CASE": 0.02},
    "looseness": {"_SEARCH": 0.05},
    "instances": {"BRIEF": 0.03},
    "prove": {"BRIEF": 0.03},
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The command line, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return support.run


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    """The same marks must come of less search, most of which would find nothing."""
    for kind, efforts in EFFORTS.items():
        module = import_module(f"theorycheck.apps.teaching.exercises.{kind}")
        for name, effort in efforts.items():
            monkeypatch.setattr(module, name, replace(getattr(module, name), effort=effort))
    repair = import_module("theorycheck.apps.teaching.exercises.repair")
    monkeypatch.setattr(repair, "_EXTREME_WORK", repair._EXTREME_WORK / 5)
