"""The numbers that the prover's atoms stand for on one instance, by plain NumPy.

Every array has an axis for each letter, with length 1 along those that it does not vary on.
"""

import numpy as np

from theorycheck.kernel.proofs.algebra import Poly
from theorycheck.kernel.proofs.letters import place_on, pool_of
from theorycheck.mdp import MDP, average, discounted, episodic, total

AXES = "hstuvyzabcfgijknIJN"
_TURNS = 3000  # of an iteration to a fixed point


class Unknown(Exception):
    """An opaque word or an optimum, which has no meaning to compare with."""


def lifted(x, axes):
    """From an array whose axes have those letters, in that order."""
    x = np.asarray(x, float).transpose(np.argsort([AXES.index(a) for a in axes]))
    return x[tuple(slice(None) if a in axes else None for a in AXES)]


_ZERO, _ONE = lifted(0, ""), lifted(1, "")


class Meanings:
    def __init__(self, instance, sets=()):
        self.mdp, self.values = instance.mdp, instance.values
        self.episodic = self.mdp.setting == "episodic"
        self.table = "hsa" if self.episodic else "sa"
        first = {"h": self.mdp.H if self.episodic else 1, "s": self.mdp.S, "a": self.mdp.A}
        first |= dict(zip("iI", sets, strict=False))
        self.sizes = {a: first.get(pool_of(a)[0], 1) for a in AXES}
        self.letters = {}  # of each variable's axes, in the order of its kind
        self.known, self.places, self.maxima = {}, {}, {}

    def poly(self, x):
        return sum((float(c) * self.product(m) for m, c in x.terms), start=_ZERO)

    def size(self, x):
        """What rounding errors in the polynomial's value are relative to."""
        return 1 + sum(abs(float(c) * self.product(m)) for m, c in x.terms)

    def product(self, monomial):
        result = _ONE
        for atom in monomial:
            if atom not in self.known:
                self.known[atom] = self.atom(atom)
            result = result * self.known[atom]
        return result

    def full(self, x, axes):
        """As an array with exactly those axes."""
        x = np.broadcast_to(x, [self.sizes[a] if a in axes else 1 for a in AXES])
        order = sorted(axes, key=AXES.index)
        return x.reshape([self.sizes[a] for a in order]).transpose([order.index(a) for a in axes])

    def zeros(self, axes):
        return lifted(np.zeros([self.sizes[a] for a in axes]), axes)

    def count(self, x):
        return round(self.poly(x).item())

    def kernel(self, name, part="P"):
        if name and isinstance(name[0], Poly):
            return self.full(self.poly(name[0]), "sat")
        x = getattr(self.values[name[0]] if name else self.mdp, part)
        return x[self.count(name[1])] if name[1:] else x

    def place(self, axis, name):
        if isinstance(name, Poly):
            return self.count(name)
        axis, name = next(
            (a, n)
            for a in pool_of(axis)
            if (n := name - place_on(a, 0)) in self.places or n in self.maxima
        )
        if name not in self.places:
            scalar = self.maxima[name]
            base, fixed = scalar.args if scalar.op == "at" else (scalar, ())
            x = self.at(self.poly(base.args[1]), fixed)
            self.places[name] = np.unravel_index(x.argmax(), x.shape)
        return self.places[name][AXES.index(axis)]

    def at(self, x, places):
        def index(axis):
            place = dict(places).get(axis, axis)
            if x.shape[AXES.index(axis)] == 1:
                return 0
            if isinstance(place, str):
                return lifted(np.arange(self.sizes[place]), place).astype(int)
            return self.place(axis, place)

        return x[tuple(map(index, AXES))] + _ZERO

    def within(self, bound, x):
        inner = Meanings.__new__(Meanings)
        loops = {atom: value for atom, value in self.known.items() if atom.op == "bound"}
        inner.__dict__.update(self.__dict__, known=loops | {k.atom: v for k, v in bound.items()})
        return inner.poly(x)

    def atom(self, atom):
        args = atom.args
        match atom.op, args:
            case "variable", (name, *place):
                if name not in self.values:
                    raise Unknown
                x = self.values[name]
                return lifted(
                    x[self.count(place[0])] if place else x, self.letters.get(name, atom.axes)
                )
            case "r", (name,):
                return lifted(self.kernel(name, "r"), self.table)
            case "gamma" | "mu" | "S" | "A" | "H", ():
                return lifted(getattr(self.mdp, atom.op), atom.axes)
            case "rows", (name,):
                return lifted(self.kernel(name), self.table + "t")
            case "size", (axis,):
                return lifted(self.sizes[axis], "")
            case "delta", ():
                return lifted(np.eye(self.sizes[atom.axes[0]]), atom.axes)
            case "position", ():
                return lifted(np.arange(self.sizes[atom.axes]), atom.axes)
            case "selector", (x,):
                return 1.0 * (self.poly(x) == lifted(np.arange(self.sizes[atom.row]), atom.row))
            case "solve", (m, b, row, column):
                others = atom.axes.replace(row, "")
                m = self.full(self.poly(m), others + row + column)
                if (abs(np.linalg.det(m)) < 1e-9).any():
                    raise Unknown
                x = np.linalg.solve(m, self.full(self.poly(b), others + row)[..., None])
                return lifted(x[..., 0], others + row)
            case "fix", (state, body, start, _):
                x = self.poly(start)
                for _ in range(_TURNS):
                    x, before = self.within({state: x}, body.value), x
                    if (abs(x - before) < 1e-13).all():
                        return lifted(self.full(x, atom.axes), atom.axes)
                raise Unknown
            case "h", ():
                return lifted(np.arange(self.mdp.H), "h")
            case "more", ():
                return lifted(np.arange(self.mdp.H) < self.mdp.H - 1, "h")
            case "sum", (axis, inner):
                return (self.product(inner) + self.zeros(axis)).sum(AXES.index(axis), keepdims=True)
            case "max", (over, x):
                return self.poly(x).max(tuple(map(AXES.index, over)), keepdims=True)
            case "at", (base, places):
                return self.at(self.product((base,)), places)
            case "P", (kernels, inner):
                P = np.minimum.reduce([self.kernel(name) for name in kernels])
                v = self.product(inner) + self.zeros(self.table[:-1])
                v = np.concatenate([v[1:], 0 * v[:1]]) if "h" in atom.axes else v
                table = "hsa"[4 - P.ndim :]
                states = range(self.mdp.S)
                return sum(lifted(P[..., t], table) * v[:, t : t + 1] for t in states)
            case "l1", ((one, other),):
                return lifted(abs(self.kernel(one) - self.kernel(other)).sum(-1), self.table)
            case "greedy", (f,):
                f = self.poly(f) + lifted(np.zeros(self.mdp.A), "a")
                best = f >= f.max(k := AXES.index("a"), keepdims=True) - 1e-12
                return 1.0 * (lifted(np.arange(self.mdp.A), "a") == best.argmax(k, keepdims=True))
            case "tilt", (axis, base, x):
                weights = self.poly(base) * np.exp(self.poly(x))
                return weights / weights.sum(AXES.index(axis), keepdims=True)
            case "iterate" | "settled", (state, k, body, *ends):
                start, n = ends or (Poly(), Poly.of(self.mdp.H))
                x = self.poly(start) if ends else lifted(1 / self.mdp.A, "")
                for step in range(self.count(n)):
                    x = lifted(self.full(x, atom.axes), atom.axes)
                    x = self.within({state: x, k: lifted(step, "")}, body.value)
                return lifted(self.full(x, atom.axes), atom.axes)
            case "fold", (op, k, body, start, stop):
                turns = range(self.count(start), self.count(stop))
                parts = [self.within({k: lifted(n, "")}, body.value) for n in turns]
                zero = lifted(self.full(0, atom.axes), atom.axes)
                return getattr(np, op)(parts, 0) + zero
            case "opaque" | "best" | "every", _:
                raise Unknown
            case name, _ if name in _ENTRYWISE:
                return _ENTRYWISE[name](*map(self.poly, args))
        return self.word(atom)

    def word(self, atom):
        """At each place along the axes that its model or its arguments add to its own."""
        m, *args = atom.args
        own = "".join(a for a in atom.axes if a in "hsa")
        others = "".join(a for a in atom.axes if a not in own)
        result = np.zeros([self.sizes[a] for a in others + own])
        for place in np.ndindex(result.shape[: len(others)]):

            def there(x, axes, place=place):
                return self.full(self.poly(x), others + axes)[place]

            gamma = float(there(m.gamma, "")) if m.setting == "discounted" else None
            if m.setting == "total" and m.gamma.atoms:
                raise Unknown
            parts = self.kernel(m.kernel), there(m.r, self.table), gamma, there(m.mu, "s")
            mdp = MDP(*parts, episodic=self.episodic, total=m.setting == "total")
            given = map(there, args, (self.table, "s"))
            result[place] = _WORDS[m.setting][atom.op](mdp, *given)
        return lifted(result, others + own)


def _ratio(x, y):
    return np.where(abs(x) + abs(y) < 1e-13, 0, x / y)


_ENTRYWISE = {
    "abs": abs,
    "inverse": lambda x: 1 / x,
    "power": np.power,
    "exp": np.exp,
    "log": np.log,
    "sqrt": lambda x: np.sqrt(np.where(abs(x) < 1e-13, 0, x)),
    "indicator": lambda x: 1.0 * (x >= -1e-13),
    "floor": lambda x: np.floor(x + 1e-12),
    "ratio": _ratio,
    "relent": lambda x, y: np.where(abs(x) < 1e-13, 0, x * np.log(x / y)),
}
_WORDS = {
    "discounted": {
        "V": discounted.value,
        "Vstar": discounted.optimal_value,
        "d": discounted.occupancy,
    },
    "episodic": {
        "V": episodic.value,
        "Vstar": episodic.backward_induction,
        "d": episodic.occupancy,
    },
    "total": {"V": total.value, "pistar": total.policy_iteration},
    "average": {
        "gain": average.gain,
        "bias": average.bias,
        "gainstar": average.optimal_gain,
        "pistar": average.policy_iteration,
        "d": average.stationary_distribution,
    },
}
