"""A static site with a page for each theorem, all of it computed by running the checks."""

from theorycheck.report.course import Course
from theorycheck.report.pages import Summary
from theorycheck.report.site import build

__all__ = ["Course", "Summary", "build"]
