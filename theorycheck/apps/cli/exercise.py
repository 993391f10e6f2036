from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from theorycheck.apps.cli import BAD_INPUT
from theorycheck.apps.cli.options import OutputOptions, one_file, option
from theorycheck.core.errors import InputError

if TYPE_CHECKING:
    from theorycheck.apps.teaching.exercises import Exercise
    from theorycheck.apps.teaching.exercises.marks import Marked


@dataclass
class MarkingOptions:
    marks: Annotated[
        Path | None, option(metavar="FILE.json", help="Open saved marks, in place of sheets.")
    ] = None
    feedback: Annotated[
        bool, typer.Option("--feedback", help="Print each mark with its instance or proof.")
    ] = False
    gradescope: Annotated[
        Path | None, option(metavar="FILE", help="Write one sheet's marks for Gradescope.")
    ] = None
    visibility: Annotated[
        str,
        typer.Option(
            metavar="WHEN",
            help="When Gradescope shows marks: after_published, after_due_date, visible or hidden.",
        ),
    ] = "after_published"


def command(
    output: OutputOptions,
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID... | SHEET.json... | FOLDER]", help="Exercises, or sheets to mark."
        ),
    ] = None,
    course: Annotated[
        list[Path] | None,
        typer.Option("--from", metavar="FILE.py", help="Use this file's exercises."),
    ] = None,
    hints: Annotated[bool, typer.Option("--hints", help="Show the exercise's hints.")] = False,
    answer: Annotated[
        str | None,
        option(metavar="TEXT", help="Numbers, a bound, steps parted by `;`, JSON, or FILE.json."),
    ] = None,
    solution: Annotated[
        bool, typer.Option("--solution", help="Solve the exercises, and grade that.")
    ] = False,
    handout: Annotated[
        Path | None, option(metavar="FOLDER", help="Write the questions and a blank sheet there.")
    ] = None,
    *,
    marking: MarkingOptions,
) -> None:
    """List or show exercises, grade an answer, write a handout, or mark students' sheets.

    Marks are saved as CSV if the name after --save ends in .csv. Exits 1 if an answer earns less
    than full marks, and 2 if it or a sheet cannot be read.
    """
    from theorycheck.apps.teaching.exercises.course import find, homework, look_up

    whole, names = homework(one_file(course)), names or []
    known = whole.exercises
    sheets = [x for x in names if not look_up(x, known) and _holds_sheets(x)]
    asked = {
        "--answer": answer is not None,
        "--solution": solution,
        "--handout": handout,
        "--marks": marking.marks,
        "sheets": sheets,
    }
    if (tasks := [name for name, given in asked.items() if given])[1:]:
        raise InputError(f"{' and '.join(tasks)} do not go together.", "Ask for one.")
    if sheets or marking.marks:
        if odd := [x for x in names if x not in sheets]:
            raise InputError(f"`{odd[0]}` is no folder, and does not end in .json.", "Name sheets.")
        raise typer.Exit(_mark(known, list(map(Path, sheets)), marking, output))
    if marking != MarkingOptions() or _saves_csv(output):
        raise InputError("There are no marks to write.", "Name the sheets, or their folder.")
    chosen = {x.id: x for x in (find(name, known) for name in names)} or known
    if answer is not None:
        if len(names) != 1:
            raise InputError("An answer is to one exercise.", "Name it by its id.")
        mark = (exercise := find(names[0], known)).grade(_answer(answer, exercise))
        output.emit({"id": exercise.id} | mark.to_json(), mark.__repr__)
        raise typer.Exit(int(mark.score < 1))
    if solution:
        _solve(chosen, output)
    elif handout:
        from theorycheck.apps.teaching.exercises.handout import write

        written = write(replace(whole, exercises=chosen), handout, output.overwrite)
        output.emit(list(map(str, written)), lambda: "\n".join(f"Wrote {x}" for x in written))
    else:
        _show(chosen, bool(names) or hints, hints, output)


def _holds_sheets(name: str) -> bool:
    from theorycheck.apps.teaching.exercises.sheets import has_sheet_name

    return has_sheet_name(name) or (bool(name) and Path(name).is_dir())


def _saves_csv(output: OutputOptions) -> bool:
    return bool(output.save and output.save.suffix.lower() == ".csv")


def _answer(given: str, exercise: Exercise) -> Any:
    """A file holds the answer alone, or is a sheet."""
    from theorycheck.apps.teaching.exercises.course import look_up
    from theorycheck.apps.teaching.exercises.sheets import has_sheet_name, response
    from theorycheck.apps.teaching.exercises.typed_json import read_typed_json

    if not has_sheet_name(given):
        return given
    data = read_typed_json(Path(given))
    for key in data if isinstance(data, dict) and "mdp" not in data else ():
        if look_up(key, {exercise.id: exercise}):
            return response(data[key]).answer
    return data


def _show(
    chosen: Mapping[str, Exercise], in_full: bool, hints: bool, output: OutputOptions
) -> None:
    from theorycheck.io.document import as_text
    from theorycheck.io.tables import table

    rows = [x.summary() for x in chosen.values()]
    if not in_full:
        output.emit(rows, lambda: table(list(rows[0]), ([*map(str, x.values())] for x in rows)))
        return
    for row, x in zip(rows, chosen.values(), strict=True):
        offer = ["`--hints` shows a hint."] if x.hints and not hints else []
        row["question"] = as_text([*x.question(hints), *offer])
    output.emit(rows if rows[1:] else rows[0], lambda: "\n\n\n".join(x["question"] for x in rows))


def _solve(chosen: Mapping[str, Exercise], output: OutputOptions) -> None:
    """The JSON is a sheet that earns full marks."""
    from theorycheck.apps.cli.terminal import progress_bar
    from theorycheck.io.answer import dumps

    solved = {}
    for key, x in chosen.items():
        with progress_bar(f"solving {key}"):
            solved[key] = x.solved()
    shown = (f"{key}: {dumps(answer)}\n\n{mark}" for key, (answer, mark) in solved.items())
    output.emit({key: answer for key, (answer, _) in solved.items()}, lambda: "\n\n\n".join(shown))


def _sheets(paths: list[Path], outputs: list[Path]) -> list[Path]:
    """Each sheet once, but for what this command writes. A folder's other files are named."""
    from theorycheck.apps.teaching.exercises.sheets import files_in, has_sheet_name, on_one_line
    from theorycheck.io.outputs import same_file

    found = dict.fromkeys(y for x in paths for y in (files_in(x) if x.is_dir() else [x]))
    files = [x for x in found if x in paths or not any(same_file(x, y) for y in outputs)]
    for other in (x for x in files if not has_sheet_name(x)):
        typer.echo(
            on_one_line(f"note: {other} does not end in .json, and is not marked."), err=True
        )
    return list(filter(has_sheet_name, files))


def _marked(course: Mapping[str, Exercise], sheets: list[Path]) -> list[Marked]:
    from theorycheck.apps.cli.terminal import progress_bar
    from theorycheck.apps.teaching.exercises.marks import Marker

    marker, marked = Marker(course), []
    for path in sheets:
        with progress_bar(f"marking {path}"):
            marked.append(marker.marked(path))
    return marked


def _mark(
    course: Mapping[str, Exercise],
    paths: list[Path],
    marking: MarkingOptions,
    output: OutputOptions,
) -> int:
    from theorycheck.apps.teaching.exercises import gradebooks
    from theorycheck.apps.teaching.exercises.marks import saved_marks, unread
    from theorycheck.io.answer import dumps
    from theorycheck.io.files import write_atomically
    from theorycheck.io.outputs import check_output, same_file

    if marking.visibility not in gradebooks.VISIBILITIES:
        fix = f"Use one of {', '.join(gradebooks.VISIBILITIES)}."
        raise InputError(f"Gradescope has no visibility `{marking.visibility}`.", fix)
    results = marking.gradescope
    sheets = _sheets(paths, [x for x in (output.save, results) if x])
    if results:
        if output.save and same_file(output.save, results):
            raise InputError(f"`--save` and `--gradescope` both name {results}.", "Name two files.")
        check_output(
            results, gradebooks.is_gradescope_output, inputs=sheets, overwrite=output.overwrite
        )
    if marking.marks:
        marked = saved_marks(marking.marks)
    elif results and len(sheets) != 1 and len(paths) == 1:
        problem = f"The submission has {len(sheets)} files that end in .json. Submit one sheet."
        marked = [unread(str(paths[0]), problem)]
    elif sheets:
        marked = _marked(course, sheets)
    else:
        raise InputError(f"{paths[0]} holds no sheet.", "A sheet is a file that ends in .json.")
    if results:
        if len(marked) != 1:
            raise InputError(f"Gradescope takes the marks of one sheet, and not of {len(marked)}.")
        data = gradebooks.as_gradescope(marked[0], marking.visibility)
        write_atomically(results, f"{dumps(data)}\n".encode())
    if output.save and _saves_csv(output):
        write_atomically(output.save, gradebooks.as_csv(marked))
        output = replace(output, save=None)
    output.emit(
        [x.to_json() for x in marked],
        lambda: "\n\n".join(gradebooks.as_report(x, marking.feedback) for x in marked),
    )
    return 0 if all(x.marks for x in marked) else BAD_INPUT
