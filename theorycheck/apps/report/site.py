"""Building a report: workers share the theorems, and nothing is written until the end."""

from collections.abc import Callable, Generator
from concurrent.futures import BrokenExecutor
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from warnings import catch_warnings

from theorycheck.apps.report import folder as disk
from theorycheck.apps.report.course import Course
from theorycheck.apps.report.exhibits import reserved
from theorycheck.apps.report.pages import SHARED, Summary, entry_page, shared_pages
from theorycheck.apps.report.plain_tests import run_test
from theorycheck.apps.report.study import study
from theorycheck.search.processes import local_workers
from theorycheck.search.scheduler import ATTEMPTS, Budget, WorkersLost
from theorycheck.syntax.theorem import Theorem


def _page(course: Course, key: str, budget: Budget) -> Summary:
    entry = course.entries[key]
    try:
        found = study(entry, budget) if isinstance(entry, Theorem) else run_test(entry, budget.seed)
        return entry_page(course, entry, found, budget.seed)
    except Exception as error:
        error.add_note(f"This came up in the theorem `{key}`.")
        raise


def _pages(course: Course, budget: Budget) -> Generator[Summary, None, None]:
    """Each entry's page, as it is finished. Entries that a killed worker owed are run again."""
    from joblib import Parallel, delayed, effective_n_jobs

    jobs, owed = min(effective_n_jobs(budget.jobs), len(course.entries)), list(course.entries)
    for _ in range(ATTEMPTS):
        calls = [delayed(_page)(course, key, replace(budget, jobs=1)) for key in owed]
        # joblib warns of the tasks that are cancelled when a report is interrupted.
        with local_workers(), catch_warnings(action="ignore", category=UserWarning):
            pool = Parallel(jobs, return_as="generator_unordered", batch_size=1)
            with suppress(BrokenExecutor), closing(pool(calls)) as summaries:
                for summary in summaries:
                    owed.remove(summary.id)
                    yield summary
        if not owed:
            return
    raise WorkersLost


def build(
    folder: Path,
    course: Course,
    budget: Budget,
    progress: Callable[[Summary], None] | None = None,
    *,
    overwrite: bool = False,
) -> list[Summary]:
    """Check the course and write its site, which starts at `folder / "index.html"`.

    One seed gives one site, however many jobs there are. `progress` hears of each theorem.
    Raises `WorkersLost`, and writes nothing, if workers keep dying.
    """
    course.validate()
    names = [*SHARED, *(x for entry in course.entries.values() for x in reserved(entry))]
    disk.check_free(folder, names, overwrite)
    found = {}
    with closing(_pages(course, budget)) as summaries:
        for summary in summaries:
            found[summary.id] = summary
            if progress:
                progress(summary)
    found = {key: found[key] for key in course.entries}
    files = {name: text for summary in found.values() for name, text in summary.files.items()}
    disk.publish(folder, files | shared_pages(course, found, budget), overwrite)
    return list(found.values())
