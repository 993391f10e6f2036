import pytest

from theorycheck.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """The command line in an empty folder: its exit status, standard output, and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(list(arguments))
        return ended.value.code, *capsys.readouterr()

    return run
