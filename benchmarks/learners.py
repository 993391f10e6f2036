"""The learners' speed beside their peers, and the memory of a long run.

The peers pin conflicting versions of Gymnasium, so they live in an environment of their own:

    python -m venv .venv/peers
    .venv/peers/bin/pip install rlberry-scool adastop "gymnasium<1"
    .venv/peers/bin/pip install --no-deps rlberry==0.7.3 statisticalrl-learners
    PEERS_PYTHON=.venv/peers/bin/python python -m benchmarks learners

Without it the NumPy versions stand alone. Rates are in CPU time, after any compilation.
"""

import json
import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable

import numpy as np

from theorycheck.io.tables import table
from theorycheck.learners.oreps import oreps_bandit
from theorycheck.learners.ucbvi import ucbvi
from theorycheck.learners.ucrl2 import Tuning, ucrl2
from theorycheck.mdp import MDP
from theorycheck.mdp.named import riverswim
from theorycheck.search.statistics import regret_curves

_OPENING = """
import json, sys, time
import numpy as np
P, r = map(np.array, json.load(sys.stdin))
"""
RLBERRY = f"""{_OPENING}
from rlberry.envs.finite_mdp import FiniteMDP
from rlberry_scool.agents import UCBVIAgent
agent = UCBVIAgent(FiniteMDP(r, P), horizon=5, stage_dependent=True)
agent.fit(20)
began = time.process_time()
agent.fit(5000)
print(5000 / (time.process_time() - began))
"""
STATISTICALRL = f"""{_OPENING}
from bisect import bisect
from random import random
from statisticalrl_learners.MDPs_discrete.UCRL2 import UCRL2
agent, s, cumulative, r = UCRL2(*r.shape, 0.05), 0, P.cumsum(-1)[..., :-1].tolist(), r.tolist()
agent.reset(s)
began = time.process_time()
for _ in range(300_000):
    a = agent.play(s)
    s_next = bisect(cumulative[s][a], random())
    agent.update(s, a, float(random() < r[s][a]), s_next)
    s = s_next
print(300_000 / (time.process_time() - began))
"""
LONG_RUN = """
import resource
import numpy as np
from theorycheck import MDP
from theorycheck.io import catalogue
from theorycheck.search.statistics.experiment import Experiment, Question, Series
from theorycheck.mdp.instance import Instance
from theorycheck.library import read
rng = np.random.default_rng(0)
m = MDP(rng.dirichlet(np.ones(5), (5, 5, 2)), rng.random((5, 5, 2)), episodic=True)
question = Question(read(catalogue.find("ucbvi-optimism-whp").statement))
experiment = Experiment(question, Instance(m, {"N": 10**7, "delta": 0.1}).batched())
(sample,) = Series(experiment, [0]).extend(1).values()
print(bool(sample.guess[0] == 1), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)
"""


def _rate(work: Callable[[int], object], length: int) -> float:
    work(10)
    began = time.process_time()
    work(length)
    return length / (time.process_time() - began)


def _kernel(draw: str, m: MDP, length: int) -> float:
    return _rate(lambda n: regret_curves(draw.format(n), m, [n]), length)


def _peer(script: str, P: np.ndarray, r: np.ndarray) -> float | None:
    if not (python := os.environ.get("PEERS_PYTHON")):
        return None
    given = json.dumps([P.tolist(), r.tolist()])
    done = subprocess.run([python, "-c", script], input=given, capture_output=True, text=True)
    if done.returncode:
        print(f"A peer did not run: {done.stderr.splitlines()[-1]}")
        return None
    return float(done.stdout.split()[-1])


def main() -> None:
    rng = np.random.default_rng(0)
    P, r = rng.dirichlet(np.ones(5), (5, 2)), rng.random((5, 2))
    m, river = MDP([P] * 5, [r] * 5, episodic=True), riverswim.build().to_floats()
    bonus = "lambda n: H * sqrt(log(S*A*H*{0} / 0.1) / (2*n))"

    def plain_bonus(n: np.ndarray) -> np.ndarray:
        return 5 * np.sqrt(np.log(50 * 3000 / 0.1) / (2 * n))

    rates = {
        "UCBVI episodes, S=5 A=2 H=5": (
            _kernel(f"ucbvi({{0}}, bonus={bonus})", m, 3_000_000),
            _rate(lambda n: deque(ucbvi(m, n, plain_bonus, rng), 0), 3000),
            ("rlberry-scool", _peer(RLBERRY, P, r)),
        ),
        "UCRL2 steps, RiverSwim": (
            _kernel("ucrl2({0}, 0.05)", river, 50_000_000),
            _rate(lambda n: deque(ucrl2(river, n, Tuning(0.05), rng), 0), 50_000),
            ("statisticalrl-learners", _peer(STATISTICALRL, river.P, river.r)),
        ),
        "O-REPS rounds, RiverSwim": (
            _kernel("oreps_bandit(r, 0.001, {0})", river, 500_000),
            _rate(lambda n: deque(oreps_bandit(river, river.r[None], 0.001, n, rng), 0), 3000),
            ("", None),
        ),
    }
    rows = [
        [title, f"{ours:,.0f}", f"{plain:,.0f}", f"{ours / plain:,.0f}"]
        + ([f"{name} {peer:,.0f}", f"{ours / peer:,.0f}"] if peer else ["", ""])
        for title, (ours, plain, (name, peer)) in rates.items()
    ]
    print(table(["a second", "kernel", "NumPy", "ratio", "peer", "ratio"], rows))
    held, peak = subprocess.check_output([sys.executable, "-c", LONG_RUN], text=True).split()
    print(f"\nOptimism held in each of 10,000,000 episodes: {held}. Peak memory: {peak} MB.")
