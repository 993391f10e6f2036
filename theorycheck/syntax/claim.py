"""A claim as it is written (`Statement`) and as it is understood (`Claim`)."""

import ast
import keyword
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from theorycheck.core import build, limits
from theorycheck.core.errors import InputError
from theorycheck.core.kinds import check_setting
from theorycheck.core.terms import Drawn, Named, Term, Variable, walk
from theorycheck.core.types import ACTIONS, MDP_AXES, STATES, Dim, is_standard
from theorycheck.core.words import Vocabulary
from theorycheck.mdp import MDP
from theorycheck.syntax import chances, declarations, orders, readings
from theorycheck.syntax.parse import Parser, read_template
from theorycheck.syntax.scope import Function, Scope
from theorycheck.syntax.source import Source
from theorycheck.syntax.text import text as printed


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
    sets: tuple[Dim, ...]  # those that it declares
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

    @property
    def notes(self) -> list[str]:
        """What was changed in reading the MDP, and how terms of two likely meanings were read."""
        return [*self.statement.remarks, *readings.notes(self)]

    def read(self, text: str) -> Term:
        """Another term, in which this claim's variables and lets have their meaning."""
        source = Source.of(text)
        return Parser().term(source.expression(), replace(self.scope, source=source))

    def term(self, template: str, **terms: Term) -> Term:
        """The term of a fixed text, in which no word is hidden and the names stand for terms."""
        return read_template(template, self.scope, terms)

    def revised(
        self, conclusion: Term | None = None, assumptions: Iterable[Term] | None = None
    ) -> "Claim":
        """The claim with another conclusion, or other assumptions than those of `Greedy`.

        Its statement is printed from the terms, for showing and saving.
        """
        claim, implied = self, self.assumptions[: len(self.greedy)]
        if conclusion:
            statement = replace(claim.statement, claim=printed(conclusion))
            claim = replace(claim, statement=statement, conclusion=conclusion)
        if assumptions is not None:
            stated = tuple(assumptions)
            statement = replace(claim.statement, assume=tuple(map(printed, stated)))
            claim = replace(claim, statement=statement, assumptions=implied + stated)
        return claim

    @property
    def stated_assumptions(self) -> tuple[Term, ...]:
        """Those that were written, and do not come from a kind."""
        return self.assumptions[len(self.greedy) :]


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
    empty = Scope(vocabulary, statement.setting, steps=steps, labels=_labels(statement.mdp))
    for name in filter(empty.is_part_of_mdp, statement.constants):
        raise InputError(
            f"The file sets `{name}` to a number, but in a theorem `{name}` belongs to the MDP.",
            f"Rename the constant. To fix the MDP's own, write `assume({name} == ...)`.",
            f"  {statement.origins.get(statement.claim, '')}",
        )
    scope = declared = at(statement.forall, empty)
    sets, variables, tables = [], [], {}
    for name, start, node in declarations.declared(scope.source):
        _check_unused(name, start, scope)
        kind = declarations.kind_of(parser, node, scope)
        if kind.sort == "set":
            sets.append(_new_set(name, start, scope))
            scope = scope.with_names({name: build.elements(sets[-1])})
            continue
        variables.append(variable := Variable(kind.type(scope.setting), name, kind))
        scope = scope.with_names({name: variable})
        if table := declarations.greedy_for(node):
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
    claim = Claim(
        statement, tuple(sets), tuple(variables), tuple(assumptions), conclusion, greedy, scope
    )
    orders.check_place(claim)
    if error := readings.refusal(claim):
        origin = statement.origins.get(statement.claim)
        raise InputError(error.problem, error.fix, f"  {origin}" if origin else "")
    return claim


def _labels(m: MDP | None) -> dict[Dim, tuple[str, ...]]:
    """The names of a fixed MDP's states and actions: their numbers, unless it has others."""
    if m is None:
        return {}
    sets = ((STATES, "states", m.S), (ACTIONS, "actions", m.A))
    return {dim: getattr(m, part, None) or tuple(map(str, range(n))) for dim, part, n in sets}


def _new_set(name: str, start: int, scope: Scope) -> Dim:
    if Dim(name) in MDP_AXES:
        problem = f"`{name}` is the MDP's own set, so it needs no declaration."
        raise scope.source.error_at(
            start, start + len(name), problem, "Leave it out, or rename it."
        )
    return Dim(name)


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
        return scope.with_names({name: Named(body.type, body, name, None)})
    parameters = replace(scope, names={})
    for found in re.finditer(r"\w+", head[2]):
        _check_unused(found[0], head.start(2) + found.start(), parameters)
        parameters = parameters.with_names({found[0]: Function(name, (), node, scope)})
    return scope.with_names({name: Function(name, tuple(parameters.names), node, scope)})


def _greedy(
    parser: Parser, policy: Variable, node: ast.expr, source: Source, scope: Scope
) -> tuple[Term, Term]:
    """The table that `policy: Greedy[node]` is greedy for, and the condition that says so."""

    table = parser.of_sort("number", node, replace(scope, source=source))
    if STATES not in table.type.axes or not is_standard(table.type.axes):
        raise source.error(node, f"`Greedy` needs a table or a vector, and this is {table.type}.")
    if ACTIONS not in table.type.axes:
        table = read_template("backup(v)", scope, {"v": table})
    elif table.type.axes != policy.type.axes:
        table = read_template("f + 0*r", scope, {"f": table})
    return table, read_template("sum_a(pi * f) == max_a(f)", scope, {"pi": policy, "f": table})
