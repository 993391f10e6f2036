"""The catalogue has many items, so each draws few examples unless a profile is named."""

from collections.abc import Generator

import pytest
from hypothesis import settings


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    """A test takes its settings when it is collected, so those of other folders are untouched."""
    if collector.config.getoption("--hypothesis-profile"):
        return (yield)
    usual = settings.get_current_profile_name()
    settings.register_profile("catalogue", settings(), max_examples=20)
    settings.load_profile("catalogue")
    try:
        return (yield)
    finally:
        settings.load_profile(usual)
