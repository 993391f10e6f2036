"""Running a result that is an ordinary test, as pytest would."""

import inspect
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from theorycheck.syntax.theorem import Entry


@dataclass(frozen=True)
class Run:
    verdict: str  # "passed", "failed" or "inconclusive"
    cases: int
    messages: tuple[str, ...]  # of the cases that did not pass

    @property
    def exit_status(self) -> int:
        return {"passed": 0, "failed": 1}.get(self.verdict, 3)


def run_test(entry: Entry, seed: int) -> Run:
    """In a process and a folder of its own. A test that is skipped has not passed."""
    file = Path(inspect.getfile(sys.modules[entry.function.__module__])).resolve()
    options = ["-p", "no:cacheprovider", "--import-mode=importlib", f"--hypothesis-seed={seed}"]
    test = f"{file}::{entry.function.__name__}"
    beside = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(file.parent)]))
    with TemporaryDirectory() as folder:
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-q", *options, "--junitxml=cases.xml", test],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": beside, "PYTEST_ADDOPTS": ""},
            capture_output=True,
            text=True,
            errors="replace",
        )
        written = Path(folder, "cases.xml")
        cases = list(ElementTree.parse(written).iter("testcase")) if written.exists() else []
    problems = [x for case in cases for x in case if x.tag in ("failure", "error", "skipped")]
    if cases and not problems and not done.returncode:
        return Run("passed", len(cases), ())
    messages = tuple(x.get("message", "") for x in problems) or (done.stdout + done.stderr,)
    failed = any(x.tag == "failure" for x in problems)
    return Run("failed" if failed else "inconclusive", len(cases), messages)
