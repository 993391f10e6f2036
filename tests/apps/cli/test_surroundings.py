"""The command as a process: narrow encodings, failing streams, signals and killed workers."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.support import run

COMMAND = [sys.executable, "-m", "theorycheck"]
REFUTED = ["check", "Vstar <= 1", "--mdp", "forest", "--gamma", "0.9"]
PATIENCE = 120  # seconds after which a process counts as hung

# Code for a child process, which says that it has started and then never ends.
HANGING = """
import pathlib, time
from theorycheck.discounted import *

def hang(*arguments):
    pathlib.Path(__file__).with_name("started").touch()
    time.sleep(1000)

@theorem.plain()
def test_hangs():
    hang()

@theorem.plain()
def test_hangs_too():
    hang()
"""

# Theorems whose file kills the first worker that imports it.
KILLING = """
import multiprocessing, os, pathlib, signal
from theorycheck.discounted import *

if multiprocessing.current_process().name != "MainProcess" and not pathlib.Path("died").exists():
    pathlib.Path("died").touch()
    os.kill(os.getpid(), signal.SIGKILL)

@theorem(expect="refuted")
def first():
    return r <= 0

@theorem(expect="refuted")
def second():
    return Vstar <= 0
"""

# As `sitecustomize`, this kills every worker as it starts.
KILLING_ALL = """
import os, signal, sys

if "--process-name" in sys.orig_argv:
    os.kill(os.getpid(), signal.SIGKILL)
"""

# A z3 call that would not end by itself, with a signal sent once it has begun.
INTERRUPTED_IN_Z3 = """
import os, signal, threading, z3
from theorycheck.apps.cli import main

check = z3.Solver.check

def endless(solver, *marks):
    z3.Solver.check = check
    pigeons = [z3.Int(f"pigeon{k}", solver.ctx) for k in range(30)]
    hard = z3.SimpleSolver(ctx=solver.ctx)
    hard.set(*options)
    hard.add(*(z3.And(0 < x, x < 30) for x in pigeons))
    hard.add(*(x != y for k, x in enumerate(pigeons) for y in pigeons[:k]))
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    return check(hard)

options, set_option = ["ctrl_c", True], z3.Solver.set

def remember(solver, *given):
    if given[0] == "ctrl_c":
        options[:] = given
    set_option(solver, *given)

z3.Solver.check, z3.Solver.set = endless, remember
signal.signal(signal.SIGINT, signal.default_int_handler)
main(["prove", "Vstar <= 1 / (1 - gamma)"])
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def finished(*arguments, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    done = subprocess.run([*COMMAND, *arguments], timeout=PATIENCE, **streams)
    assert b"Traceback" not in (done.stderr or b"")
    return done


@contextmanager
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as stream:
        yield stream


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_version_is_printed():
    status, out, _ = run("--version")
    assert status == 0
    assert re.fullmatch(r"theorycheck \d+\.\d+\S*\n", out)


def test_a_character_that_the_encoding_lacks_is_escaped():
    Path("m.csv").write_text("state,action,next state,probability,reward\nα,go,α,1,1\n", "utf-8")
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = finished("eval", "Vstar", "--mdp", "m.csv", "--gamma", "0.5", env=narrow)
    assert (done.returncode, rb"\u03b1" in done.stdout) == (0, True)


@pytest.mark.parametrize("form", [["--plot", "a.svg"], ["--json"]])
def test_a_closed_pipe_is_no_verdict_and_loses_no_file(form):
    with closed_pipe() as pipe:
        done = finished(*REFUTED, *form, "--save", "a.json", stdout=pipe)
    assert (done.returncode, done.stderr) == (141, b"")
    assert run("verify", "a.json").status == 0
    assert Path("a.svg").exists() == ("--plot" in form)


def test_a_report_is_written_though_nobody_reads_its_progress():
    with closed_pipe() as pipe:
        one = "--only", "limit-distribution", "--effort", "0.02"
        done = finished("report", "site", *one, stdout=pipe, stderr=pipe)
    assert (done.returncode, Path("site/index.html").exists()) == (141, True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", [["--help"], [*REFUTED, "--json"]])
def test_output_to_a_full_disk_is_an_error(arguments):
    with Path("/dev/full").open("wb") as full:
        done = finished(*arguments, stdout=full)
    assert (done.returncode, b"No space left" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "sent"),
    [
        (["audit", "hanging.py:hang", "--timeout", "1000"], signal.SIGTERM),
        (["report", "site", "--from", "hanging.py", "--jobs", "1"], signal.SIGTERM),
        (["report", "site", "--from", "hanging.py", "--jobs", "2"], signal.SIGTERM),
        (["report", "site", "--from", "hanging.py", "--jobs", "2"], signal.SIGKILL),
        (["check", "r <= 1", "--seconds", "1000", "--jobs", "2"], signal.SIGTERM),
    ],
)
def test_no_child_outlives_the_command(arguments, sent):
    Path("hanging.py").write_text(HANGING)
    with Path("errors").open("wb") as errors:
        process, children = psutil.Popen([*COMMAND, *arguments], stderr=errors), []
    try:
        if arguments[0] == "check":  # a worker, beside up to two resource trackers
            wait_until(lambda: len(process.children()) > 2)
        else:
            wait_until(Path("started").exists)
        children = process.children(recursive=True)
        assert children
        process.send_signal(sent)
        assert process.wait(PATIENCE) == (143 if sent == signal.SIGTERM else -sent)
        wait_until(lambda: not any(map(is_alive, children)))
    finally:
        for x in [process, *children]:
            with suppress(psutil.NoSuchProcess):
                x.kill()
    assert b"Traceback" not in Path("errors").read_bytes()


def test_a_report_outlasts_a_killed_worker_or_says_that_it_cannot(tmp_path):
    Path("killing.py").write_text(KILLING)
    report = "report", "site", "--from", "killing.py", "--jobs", "2", "--effort", "0.02"
    Path("sitecustomize.py").write_text(KILLING_ALL)
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    assert finished(*report, env=os.environ | {"PYTHONPATH": path}).returncode == 3
    assert not Path("site/index.html").exists() and not Path("died").exists()
    assert finished(*report).returncode == 0
    assert Path("site/index.html").exists() and Path("died").exists()


def test_ctrl_c_inside_z3_ends_the_command():
    command = [sys.executable, "-c", INTERRUPTED_IN_Z3]
    done = subprocess.run(command, capture_output=True, timeout=PATIENCE)
    assert (done.returncode, b"Traceback" in done.stderr) == (130, False)
