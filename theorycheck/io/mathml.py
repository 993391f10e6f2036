"""LaTeX formulas as MathML that every browser lays out, with places to break the line.

The same tree gives a formula's rough width, and its form in plain text.
"""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from unicodedata import normalize
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

_RELATIONS, _SIGNS, _BARS = set("=<>≤≥∧∨⟺∼"), set("+−"), set("|‖∥")
_OPERATORS = ("ln", "log", "exp", "max", "min", "arg")
_SCRIPTS = ("msub", "msup", "msubsup")
_RESPELT = {
    "-": ("mo", "−"),
    "~": ("mo", "∼"),
    "⟺": ("mo", "⟺"),
    "∞": ("mn", "∞"),
    r"\arg": ("mi", "arg"),
}
_BARE_LETTER = re.compile(r"(\\math[a-z]+) +(\w)")  # to which the library gives no font
_TALL = ("mfrac", "msqrt", "mtable")
# No others are kept, so that a formula cannot hold a link or a style.
_ATTRIBUTES = {
    *("accent", "columnalign", "displaystyle", "fence", "form", "linethickness", "lspace"),
    *("mathvariant", "maxsize", "minsize", "movablelimits", "rspace", "scriptlevel", "stretchy"),
    "width",
}
_REMEMBERED = 4096  # formulas, since a site repeats many

# Widths, in ems.
_PHONE, _WIDEST_FRACTION = 13, 24
_LETTER, _BRACKET, _INFIX, _SUM, _THIN, _RADICAL, _SCRIPT = 0.58, 0.45, 1.3, 1.7, 0.17, 1.1, 0.75


def _tree(latex: str) -> Element:
    """What the library cannot read, such as an unclosed brace, is shown as it was typed."""
    try:
        (row,) = convert_to_element(_BARE_LETTER.sub(r"\1{\2}", latex))
    except Exception:  # its errors have no common class
        row = Element("mrow")
        row.append(text := Element("mtext"))
        text.text = html.escape(latex)
    _tidy(row)
    _space(row)
    return row


def _tidy(row: Element) -> None:
    """Undo the library's entities, and keep to the MathML that every browser lays out."""
    for x in row.iter():
        x.text = x.text and html.unescape(x.text)
        x.attrib = {key: value for key, value in x.attrib.items() if key in _ATTRIBUTES}
        if x.tag != "mtext" and x.text in _RESPELT:
            x.tag, x.text = _RESPELT[x.text]
        if x.tag == "mi" and re.fullmatch("[Γ-Ω]", x.text or ""):
            x.set("mathvariant", "normal")
    for x in row.iter("mrow"):
        if x is not row and len(x) > 1 and all(y.get("mathvariant") == "normal" for y in x):
            x.tag, x.text = "mi", "".join(y.text or "" for y in x)
            del x[:]


def _is_tall(node: Element) -> bool:
    return any(x.tag in _TALL or x.text == "∑" for x in node.iter())


def _space(row: Element) -> None:
    """What TeX does unasked: plain brackets round flat things, limits under sums, room round ln."""
    for x in row.iter():
        if x.tag == "mrow" and not _is_tall(x):
            for bracket in x.iterfind("mo[@fence]"):
                bracket.set("stretchy", "false")
        if x.tag == "msub" and x[0].text == "∑":
            x.tag = "munder"
        if x.text in _BARS or x.text in ("/", "⋆", "⊤", "∇", "∂"):
            x.attrib |= {"lspace": "0", "rspace": "0"}
        for y, after in pairwise(x):
            if y.text in _OPERATORS and after.find("mo[@fence]") is None and after.text != "(":
                y.tag, y.attrib = "mo", {"lspace": "0.1em", "rspace": "0.17em"}
            if y.text in _RELATIONS | set("(,") and after.text in _SIGNS:
                after.set("form", "prefix")
        scripts = x[1:] if x.tag in (*_SCRIPTS, "munder") else []
        for operator in (y for script in scripts for y in script.iter("mo")):
            operator.attrib |= {"lspace": "0.05em", "rspace": "0.05em"}


def _width(*nodes: Element) -> float:
    return sum(map(_width_of, nodes))


def _width_of(node: Element) -> float:
    parts = [_width_of(x) for x in node]
    match node.tag:
        case "msub" | "msup" | "msubsup":
            return sum(parts[:1]) + _SCRIPT * max(parts[1:], default=0)
        case "munder" | "mover" | "munderover":
            return max([*parts[:1], *(_SCRIPT * x for x in parts[1:])], default=0) + _THIN
        case "mfrac" | "mtable":
            return max(parts, default=0) + 2 * _THIN
        case "msqrt" | "mtd":
            return sum(parts) + _RADICAL
        case "mspace":
            return _THIN
    if node.text in _RELATIONS | _SIGNS | set("∈×↦"):
        return _INFIX
    if node.text in _BARS | set("()[]{},⋅·"):
        return _BRACKET
    return sum(parts) + (_SUM if node.text == "∑" else _LETTER * len(node.text or ""))


@lru_cache(_REMEMBERED)
def width(latex: str) -> float:
    """About how wide the formula is on one line, in ems."""
    return _width(_tree(latex))


def _pieces(nodes: list[Element], breaks: set[str]) -> list[list[Element]]:
    """Cut in front of each of those operators, unless it is the sign of what follows."""
    pieces: list[list[Element]] = [[]]
    for node in nodes:
        if node.text in breaks and pieces[-1] and pieces[-1][-1].text not in _RELATIONS | {"("}:
            pieces.append([])
        pieces[-1].append(node)
    return pieces


def _signs(characters: str) -> Iterator[Element]:
    for character in characters:
        sign = Element("mo", stretchy="false")
        sign.text = character
        yield sign


def _opened(node: Element) -> list[Element]:
    """The parts of a group. Its brackets keep one size, since the parts may be set apart."""
    if node.tag in _SCRIPTS and (base := _opened(node[0]))[1:]:
        node[0] = base[-1]
        return [*base[:-1], node]
    if node.tag == "mfrac" and len(node) == 2 and _width(node) > _WIDEST_FRACTION:
        return [*_signs("(("), node[0], *_signs(")/("), node[1], *_signs("))")]
    if node.tag != "mrow" or not len(node):
        return [node]
    for bracket in node.iterfind("mo[@fence]") if _is_tall(node) else ():
        bracket.attrib |= {"minsize": "2em", "maxsize": "2em"}
    return _opened(node[0]) if len(node) == 1 else list(node)


def _narrow(nodes: list[Element]) -> Iterator[list[Element]]:
    """A piece that is wider than a phone is cut at its sums, its factors, and inside brackets."""
    if _width(*nodes) <= _PHONE:
        yield nodes
        return
    factors: list[list[Element]] = [[]]
    for node in nodes:
        factors[-1].append(node)
        if (node.tag == "mspace" or node.text in (",", "↦")) and node is not nodes[-1]:
            factors.append([])
    for pieces in (_pieces(nodes, _RELATIONS | _SIGNS), factors):
        if pieces[1:]:
            yield from (x for piece in pieces for x in _narrow(piece))
            return
    k = max(range(len(nodes)), key=lambda k: _width(nodes[k]))
    if (inner := _opened(nodes[k])) == [nodes[k]]:
        yield nodes
    else:
        yield from _narrow([*nodes[:k], *inner, *nodes[k + 1 :]])


def _element(nodes: list[Element], is_first: bool, display: bool) -> str:
    """A piece that cannot be cut narrow enough carries its width, so a page can shrink it."""
    math = Element("math", displaystyle="true") if display else Element("math")
    if nodes and nodes[0].text in (_RELATIONS if is_first else _RELATIONS | _SIGNS):
        nodes[0].set("form", "infix")
    if (ems := _width(*nodes)) > _PHONE:
        math.attrib |= {"class": "wide", "style": f"--ems: {ems:.0f}"}
    math.extend(nodes)
    return tostring(math, "unicode", short_empty_elements=False)


def _unit(markup: str) -> str:
    """What a page keeps on one line if it can."""
    return f'<span class="side">{markup}</span>'


@lru_cache(_REMEMBERED)
def mathml(latex: str) -> str:
    """Browsers break no line inside a formula, so it is cut at each `and`, relation and sum."""

    def side(nodes: list[Element]) -> str:
        pieces = enumerate(x for piece in _pieces(nodes, _SIGNS) for x in _narrow(piece))
        return _unit("<wbr>".join(_element(x, not k, display=True) for k, x in pieces))

    clauses = _pieces(list(_tree(latex)), set("∧∨"))
    return "".join(_unit("".join(map(side, _pieces(x, _RELATIONS)))) for x in clauses)


@lru_cache(_REMEMBERED)
def inline_mathml(latex: str) -> str:
    pieces = enumerate(_narrow(list(_tree(latex))))
    return "<wbr>".join(_element(x, not k, display=False) for k, x in pieces)


def _operand(node: Element) -> str:
    written = _plain(node).strip()
    is_atom = re.fullmatch(r"\w|[\d.]+|\W|\|\w\||\([^()]*\)", written)
    return written if is_atom or not len(node) else f"({written})"


def _plain(node: Element) -> str:
    match node.tag, list(node):
        case "mfrac", [top, bottom]:
            return f"{_operand(top)}/{_operand(bottom)}"
        case "msqrt", parts:
            return f"sqrt({''.join(map(_plain, parts)).strip()})"
        case ((("msub" | "munder" | "msup" | "msubsup") as tag), [base, *scripts]):
            marks = zip("^" if tag == "msup" else "_^", map(_operand, scripts), strict=False)
            written = _plain(base).rstrip() + "".join(mark + x for mark, x in marks)
            return written.replace("^⋆", "*") + " "
    if node.text in _RELATIONS | _SIGNS | set("∈×/") or node.text in _OPERATORS:
        return f" {node.text} "
    ending = " " if node.text == "," or node.tag == "mspace" else ""
    return (node.text or "") + ending + "".join(map(_plain, node))


def plain(latex: str) -> str:
    """The formula for a terminal, as in `x^t / (1 - x)`."""
    written = " ".join(normalize("NFKC", _plain(_tree(latex))).replace("−", "-").split())
    written = re.sub(r"(^|\()- ", r"\1-", re.sub(r"(?<=\() | (?=[),])", "", written))
    return re.sub(rf"({'|'.join(_OPERATORS)}) \(", r"\1(", written)
