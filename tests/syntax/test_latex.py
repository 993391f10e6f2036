import pytest

from theorycheck.library import read
from theorycheck.syntax.claim import Statement
from theorycheck.syntax.latex import latex

VARIABLES = "K: Set, m, n: Array[K, K], u, v: Array[K], c, zeta: Real"


def printed(term):
    source = latex(read(Statement(term, forall=VARIABLES), sort=None).conclusion)
    return source.replace(r"\left", "").replace(r"\right", "").replace(r" \,", "")


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("m @ (u * v)", "m (u v)"),
        ("(m @ u) * v", "(m u) v"),
        ("u * (m @ v)", "u (m v)"),
        ("(u * v * c) @ m", "(u v c) m"),
        ("(m * n) @ u", r"(m \odot n) u"),
        ("c * (m @ n @ v)", "c m n v"),
        ("m @ (c * v)", "m c v"),
        ("v * (u @ v)", r"v \langle u, v\rangle"),
        ("c - -c", "c - (-c)"),
        ("-(-zeta)", r"-(-\zeta)"),
    ],
)
def test_brackets_stand_wherever_a_formula_could_be_read_two_ways(term, expected):
    assert printed(term) == expected


def test_a_maximum_under_many_conditions_is_that_of_a_set():
    """A subscript cannot break across lines."""
    found = printed("max(x @ u for x in Array[K] if x >= 0 and x <= v and x @ v <= c)")
    assert found.startswith(r"\max \{\langle x, u\rangle:\, x \in ") and found.endswith(r"c\}")


def test_a_deeply_nested_product_is_printed():
    """Printing each factor again for its brackets would take 2**30 steps."""
    assert printed("c * (1 + " * 30 + "c" + ")" * 30) == "c (1 + " * 30 + "c" + ")" * 30
