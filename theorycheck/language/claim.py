"""A claim as it is written (`Statement`) and as it is understood (`Claim`)."""

import ast
import keyword
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from theorycheck.errors import InputError, did_you_mean
from theorycheck.language import chances, limits
from theorycheck.language.kinds import KINDS, Kind, check_setting, sequence
from theorycheck.language.parse import Parser
from theorycheck.language.scope import Function, Scope
from theorycheck.language.source import Source
from theorycheck.language.tree import Drawn, Named, Term, Variable, walk
from theorycheck.language.word import Vocabulary
from theorycheck.mdp import MDP


@dataclass(frozen=True)
class Statement:
    """The text of a claim: what is saved, and what is sent to other processes."""

    claim: str
    setting: str = "discounted"
    forall: str = ""
    let: tuple[str, ...] = ()
    assume: tuple[str, ...] = ()
    draw: tuple[str, ...] = ()
    mdp: MDP | None = None  # exact; if given, the claim is about this MDP alone
    imports: tuple[str, ...] = ()  # files of the user's learners; never saved in an answer
    remarks: tuple[str, ...] = ()  # what was changed in reading the MDP
    constants: tuple[str, ...] = ()  # names outside a theorem that were replaced by their numbers
    origins: Mapping[str, str] = field(default_factory=dict, compare=False)  # text -> file:line


@dataclass(frozen=True)
class Claim:
    """For every MDP and all values of the variables: the assumptions imply the conclusion."""

    statement: Statement
    variables: tuple[Variable, ...]
    assumptions: tuple[Term, ...]  # first the conditions that `Greedy[f]` stands for
    conclusion: Term
    greedy: Mapping[Variable, Term]  # the table that each `Greedy` variable is greedy for
    scope: Scope

    @property
    def setting(self) -> str:
        return self.statement.setting

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        """Every distinct term that the assumptions or the conclusion hold."""
        return tuple(walk(*self.assumptions, self.conclusion))

    @cached_property
    def draws(self) -> tuple[Drawn, ...]:
        """The draws that the conclusion reads."""
        return tuple(term for term in self.terms if isinstance(term, Drawn))

    def read(self, text: str) -> Term:
        """Another term, in which this claim's variables and lets have their meaning."""
        source = Source.of(text)
        return Parser().term(source.expression(), replace(self.scope, source=source))


def read(statement: Statement, vocabulary: Vocabulary, sort: str | None = "condition") -> Claim:
    """Parse and type a statement. With `sort=None` its "claim" may be any term."""
    check_setting(statement.setting)
    definitions = len(statement.let) + len(statement.draw)
    if max(definitions, len(statement.assume), statement.forall.count(",")) > limits.PIECES:
        raise InputError(f"A claim has at most {limits.PIECES} variables, lets or assumptions.")
    parser = Parser()

    def at(text: str, scope: Scope) -> Scope:
        return replace(scope, source=Source.of(text, statement.origins.get(text, "")))

    steps = limits.LENGTH if statement.draw else limits.STEPS
    empty = Scope(vocabulary, statement.setting, Source(""), steps=steps)
    for name in filter(empty.is_part_of_mdp, statement.constants):
        raise InputError(
            f"The file sets `{name}` to a number, but in a theorem `{name}` belongs to the MDP.",
            f"Rename the constant. To fix the MDP's own, write `assume({name} == ...)`.",
            f"  {statement.origins.get(statement.claim, '')}",
        )
    scope = declared = at(statement.forall, empty)
    variables, tables = [], {}
    for name, start, node in _declarations(scope.source):
        _check_unused(name, start, scope)
        kind, table = _kind(node, scope.source)
        variables.append(variable := Variable(kind.type(scope.setting), name, kind))
        scope = scope.with_names({name: variable})
        if table:
            tables[variable] = table
    for text, drawn in _by_need(statement):
        scope = (_draw if drawn else _let)(parser, at(text, scope))

    greedy, assumptions = {}, []
    for variable, node in tables.items():
        greedy[variable], condition = _greedy(parser, variable, node, declared.source, scope)
        chances.check_fixed(condition, node, declared, "`Greedy`")
        assumptions.append(condition)
    for text in statement.assume:
        scope = at(text, scope)
        node = scope.source.expression()
        assumptions.append(parser.of_sort("condition", node, scope))
        chances.check_fixed(assumptions[-1], node, scope, "An assumption")
    scope = at(statement.claim, scope)
    node = scope.source.expression()
    conclusion = parser.of_sort(sort, node, scope) if sort else parser.term(node, scope)
    chances.check_settled(conclusion, node, scope)
    return Claim(statement, tuple(variables), tuple(assumptions), conclusion, greedy, scope)


def _declarations(source: Source) -> Iterator[tuple[str, int, ast.expr]]:
    """Each name in "f, g: Table, eps: Pos", with its position and its kind."""
    waiting: list[tuple[str, int]] = []
    depth = start = 0
    for stop, character in enumerate(source.text + ","):
        depth += (character in "([") - (character in ")]")
        if character not in ",;" or (depth > 0 and stop < len(source.text)):
            continue
        name, colon, _ = source.text[start:stop].partition(":")
        if name.strip() or colon:
            waiting.append((name.strip(), start + len(name) - len(name.lstrip())))
        if colon:
            kind = source.expression(start + len(name) + 1, stop)
            yield from ((name, place, kind) for name, place in waiting)
            waiting = []
        start = stop + 1
    if waiting:
        name, place = waiting[-1]
        fix = 'Write each as `name: Kind`, as in "f, g: Table, eps: Pos".'
        raise source.error_at(place, place + len(name), f"`{name}` has no kind.", fix)


def _kind(node: ast.expr, source: Source) -> tuple[Kind, ast.expr | None]:
    """The kind, and for `Greedy[f]` also f."""
    match node:
        case ast.Name(id=name) if name in KINDS:
            return KINDS[name], None
        case ast.Subscript(ast.Name(id="Greedy"), table):
            return KINDS["DetPolicy"], table
        case ast.Subscript(ast.Name(id="Seq"), ast.Name() as item):
            return sequence(_kind(item, source)[0]), None
        case ast.Subscript(ast.Name(id="Seq"), item):
            raise source.error(item, "A sequence holds a plain kind.", "Write `Seq[Table]`, say.")
    known = [*KINDS, "Greedy[f]", "Seq[Kind]"]
    fix = did_you_mean(source.segment(node), known) or f"The kinds are {', '.join(known)}."
    raise source.error(node, f"Unknown kind `{source.segment(node)}`.", fix)


def _check_unused(name: str, start: int, scope: Scope) -> None:
    place = start, start + len(name)
    if not name.isidentifier() or keyword.iskeyword(name):
        fix = "Call it `lam`." if name == "lambda" else "Use letters, digits and `_`."
        raise scope.source.error_at(*place, f"`{name}` cannot be a name.", fix)
    if name in scope.names:
        raise scope.source.error_at(*place, f"`{name}` is declared twice.", "Rename one of them.")
    scope.check_new(name, start)


def _by_need(statement: Statement) -> Iterator[tuple[str, bool]]:
    """The lets and the draws, and which is a draw, with each after those that it names.

    Among themselves the lets keep their meaning: none sees a later one.
    """
    texts, lets = (*statement.let, *statement.draw), len(statement.let)
    pieces = [Source.of(x, statement.origins.get(x, "")).text.partition("=") for x in texts]
    heads = [re.findall(r"\w+", head) for head, _, _ in pieces]
    pending = set(range(len(texts)))

    def visit(k: int) -> Iterator[tuple[str, bool]]:
        if k in pending:
            pending.remove(k)
            body = pieces[k][2]
            local = re.findall(r"(?:lambda|for) (\w+)", body) + heads[k][1:]
            named = set(re.findall(r"(?<![\w.])\w+\b(?! ?=[^=])", body)) - set(local)
            for other, head in enumerate(heads):
                if named.intersection(head[:1]) and (other < k or max(other, k) >= lets):
                    yield from visit(other)
            yield texts[k], k >= lets

    for k in range(len(texts)):
        yield from visit(k)


def _draw(parser: Parser, scope: Scope) -> Scope:
    """The scope with the draw "name = sampler(...)" added."""
    source = scope.source
    if not (head := re.match(r"(\w+) ?:?=(?!=)", source.text)):
        fix = "Write `name = ...`, as in `M = empirical(n)`."
        raise source.error_at(0, len(source.text), "A draw needs a name.", fix)
    _check_unused(name := head[1], 0, scope)
    return scope.with_names(
        {name: chances.draw(parser, name, source.expression(head.end()), scope)}
    )


def _let(parser: Parser, scope: Scope) -> Scope:
    """The scope with "name = term" or "name(x, y) = term" added."""
    source = scope.source
    head = re.match(r"(\w+) ?(?:\(([\w, ]*)\))? ?:?=(?!=)", source.text)
    if not head:
        fix = "Write `name = term`, or `name(x) = term`."
        raise source.error_at(0, len(source.text), "This is no definition.", fix)
    _check_unused(name := head[1], 0, scope)
    node = source.expression(head.end())
    if head[2] is None:
        body = parser.term(node, scope)
        return scope.with_names({name: Named(body.type, name, None, body, None, None)})
    parameters = replace(scope, names={})
    for found in re.finditer(r"\w+", head[2]):
        _check_unused(found[0], head.start(2) + found.start(), parameters)
        parameters = parameters.with_names({found[0]: Function(name, (), node, scope)})
    return scope.with_names({name: Function(name, tuple(parameters.names), node, scope)})


def _greedy(
    parser: Parser, policy: Variable, node: ast.expr, source: Source, scope: Scope
) -> tuple[Term, Term]:
    """The table that `policy: Greedy[node]` is greedy for, and the condition that says so."""

    def read_in(text: str, **names: Term) -> Term:
        inner = replace(scope, source=Source(text), names=names)
        return parser.term(inner.source.expression(), inner)

    table = parser.of_sort("number", node, replace(scope, source=source))
    if "s" not in table.type.axes:
        raise source.error(node, f"`Greedy` needs a table or a vector, and this is {table.type}.")
    if "a" not in table.type.axes:
        table = read_in("backup(v)", v=table)
    elif table.type != policy.type:
        table = read_in("f + 0*r", f=table)
    return table, read_in("sum_a(pi * f) == max_a(f)", pi=policy, f=table)
