"""The wheel works on its own, away from the checkout."""

import json
import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_checks_claims_and_collects_theorems(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)  # through the sdist
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    assert not (tmp_path / "site" / "properties").exists()
    (tmp_path / "test_mine.py").write_text(
        "from theorycheck.discounted import *\n@theorem\ndef mine():\n    return Vstar <= 1\n"
    )

    def python(*arguments):
        """With -S the editable install is out of sight, and its dependencies are not."""
        path = os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib")])
        options = {"env": os.environ | {"PYTHONPATH": path}, "capture_output": True, "text": True}
        return subprocess.run([sys.executable, "-S", *arguments], cwd=tmp_path, **options).stdout

    assert str(tmp_path) in python("-c", "import theorycheck; print(theorycheck.__file__)")
    answer = json.loads(python("-m", "theorycheck", "check", "limit-distribution", "--json"))
    assert answer["verdict"] == "refuted"
    assert "mine is refuted" in python("-m", "pytest", "test_mine.py")
