"""Building a report: workers share the theorems, and nothing is written until the end."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from theorycheck.engine.workers import Budget
from theorycheck.language.theorem import Theorem
from theorycheck.report import folder as disk
from theorycheck.report.course import Course
from theorycheck.report.exhibits import reserved
from theorycheck.report.pages import SHARED, Summary, entry_page, shared_pages
from theorycheck.report.plain import run_test
from theorycheck.report.study import study


def _page(course: Course, key: str, budget: Budget) -> Summary:
    entry = course.entries[key]
    try:
        found = study(entry, budget) if isinstance(entry, Theorem) else run_test(entry, budget.seed)
        return entry_page(course, entry, found)
    except Exception as error:
        error.add_note(f"This came up in the theorem `{key}`.")
        raise


def _pages(course: Course, budget: Budget) -> Iterator[Summary]:
    from joblib import Parallel, delayed, effective_n_jobs

    jobs = min(effective_n_jobs(budget.jobs), len(course.entries))
    calls = (delayed(_page)(course, key, replace(budget, jobs=1)) for key in course.entries)
    return Parallel(jobs, return_as="generator_unordered", batch_size=1)(calls)


def build(
    folder: Path, course: Course, budget: Budget, progress: Callable[[Summary], None] | None = None
) -> list[Summary]:
    """Check the course and write its site, which starts at `folder / "index.html"`.

    One seed gives one site, however many jobs there are. `progress` hears of each theorem.
    """
    course.validate()
    disk.check_free(folder, [*SHARED, *(x for e in course.entries.values() for x in reserved(e))])
    found = {}
    for summary in _pages(course, budget):
        found[summary.id] = summary
        if progress:
            progress(summary)
    found = {key: found[key] for key in course.entries}
    files = {name: text for summary in found.values() for name, text in summary.files.items()}
    disk.publish(folder, files | shared_pages(course, found, budget))
    return list(found.values())
