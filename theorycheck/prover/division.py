"""Exact quotients and square roots of polynomials, by their leading terms."""

from fractions import Fraction

from theorycheck.kernel.proofs.algebra import ZERO, Monomial, Poly, Rational, monomial

_MOST_TERMS = 12  # of a square root


def quotient(x: Poly, divisor: Poly) -> Poly | None:
    """None unless it divides exactly."""
    if not divisor.terms:
        return None
    found, (lead, c) = ZERO, _leading(divisor)
    while x.terms:
        m, k = _leading(x)
        if (rest := divided(m, lead)) is None:
            return None
        term = monomial(rest) * (Fraction(k) / c)
        found, x = found + term, x - term * divisor
    return found


def square_root(x: Poly) -> Poly | None:
    """The polynomial of which x is the square, times one term."""
    _, x = x.common(x.atoms)
    if not x.terms[2:]:
        return None
    lead, c = _leading(x)
    x, root = x * (1 / Fraction(c)), monomial(lead[::2])
    for _ in range(_MOST_TERMS):
        if not (left := x - root * root).terms:
            return root
        m, c = _leading(left)
        if (term := divided(m, lead[::2])) is None:
            break
        root += Poly([(term, Fraction(c) / 2)])
    return None


def degree(m: Monomial) -> tuple[int, Monomial]:
    """The order of monomials: by degree, and then by their atoms."""
    return len(m), m


def divided(m: Monomial, divisor: Monomial) -> Monomial | None:
    rest = list(m)
    for x in divisor:
        if x not in rest:
            return None
        rest.remove(x)
    return tuple(rest)


def _leading(x: Poly) -> tuple[Monomial, Rational]:
    return max(x.terms, key=lambda term: degree(term[0]))
