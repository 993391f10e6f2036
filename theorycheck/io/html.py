"""A document as HTML."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from theorycheck.io.document import (
    Block,
    Emphasis,
    Formula,
    Heading,
    Image,
    Indented,
    Items,
    Link,
    Math,
    Paragraph,
    Relations,
    Span,
    Strong,
    Table,
    Typeset,
    Verbatim,
    spans,
    typeset,
)
from theorycheck.io.mathml import inline_mathml, mathml


def inline_html(paragraph: Paragraph) -> str:
    def span(x: Span) -> str:
        match x:
            case Link(text, target):
                return f'<a href="{escape(target)}">{inline_html(text)}</a>'
            case Strong(text):
                return f"<strong>{inline_html(text)}</strong>"
            case Emphasis(text):
                return f"<em>{inline_html(text)}</em>"
            case Math(latex):
                return inline_mathml(latex)
        return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(x))

    return "".join(map(span, spans(paragraph)))


def as_html(blocks: Iterable[Block]) -> str:
    """Formulas become MathML, so the page needs no script."""

    def row(tag: str, cells: Sequence[Paragraph]) -> str:
        return "<tr>" + "".join(f"<{tag}>{inline_html(x)}</{tag}>" for x in cells) + "</tr>"

    def link(sign: str, term: str, why: Paragraph) -> str:
        reason = f'<p class="why">{inline_html(why)}</p>' if why else ""
        return f'<div class="link">{written(Formula(f"{sign} {term}"))}{reason}</div>'

    def written(block: Block) -> str:
        match block:
            case Heading(title, level):
                return f"<h{level}>{inline_html(title)}</h{level}>"
            case Verbatim(lines):
                return f'<pre class="wrapped">{escape(lines)}</pre>'
            case Formula(latex):
                return f'<div class="formula">{mathml(latex)}</div>'
            case Relations(first, links):
                body = "\n".join(link(*x) for x in [("", first, ""), *links])
                return f'<div class="chain">{body}</div>'
            case Table(header, rows):
                body = "\n".join([row("th", header), *(row("td", x) for x in rows)])
                return f'<div class="scroll"><table class="numbers">{body}</table></div>'
            case Items(items, numbered):
                tag = "ol" if numbered else "ul"
                return f"<{tag}>{''.join(f'<li>{as_html(x)}</li>' for x in items)}</{tag}>"
            case Indented(inner):
                return f'<div class="indented">{as_html(inner)}</div>'
            case Image(source, description):
                return f'<img src="{escape(source)}" alt="{escape(description)}">'
        assert not isinstance(block, Typeset)
        return f"<p>{inline_html(block)}</p>"

    return "\n".join(map(written, typeset(blocks)))
