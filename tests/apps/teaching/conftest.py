from dataclasses import replace
from importlib import import_module

import pytest

from tests import support
from theorycheck.apps.teaching.exercises import looseness


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The command line, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return support.run


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    """The same marks must come of less search, most of which would find nothing."""
    for kind in ("needed", "repair"):
        module = import_module(f"theorycheck.apps.teaching.exercises.{kind}")
        monkeypatch.setattr(module, "LONG_SEARCH", replace(module.LONG_SEARCH, effort=0.03))
        monkeypatch.setattr(module, "BRIEF", replace(module.BRIEF, effort=0.03))
    monkeypatch.setattr(module, "_WORST_CASE", replace(module._WORST_CASE, effort=0.02))
    monkeypatch.setattr(looseness, "_SEARCH", replace(looseness._SEARCH, effort=0.1))
