import pytest

from tests import support


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run():
    """The command line: its exit status, and all that it printed."""

    def run(*arguments):
        status, out, err = support.run(*arguments)
        return status, out + err

    return run
