import json
from hashlib import sha256

import pytest

from theorycheck import InputError
from theorycheck.apps.report import folder as disk
from theorycheck.apps.report.folder import publish

RECORD = ".theorycheck-report.json"
FILES = {"index.html": "new", "theorems/a.html": "new"}


def test_a_report_replaces_its_own_files_and_keeps_all_others(tmp_path):
    (tmp_path / "CNAME").write_text("mine")
    publish(tmp_path, dict.fromkeys([*FILES, "gone.html", "edited.html"], "old"))
    (tmp_path / "edited.html").write_text("mine")
    publish(tmp_path, FILES)
    left = {x.relative_to(tmp_path).as_posix(): x for x in tmp_path.rglob("[!.]*") if x.is_file()}
    assert {k: x.read_text() for k, x in left.items()} == FILES | {
        "CNAME": "mine",
        "edited.html": "mine",
    }


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("name", [*FILES, RECORD])
def test_a_file_of_the_users_stops_everything(tmp_path, name, earlier):
    if earlier:
        publish(tmp_path, dict.fromkeys(FILES, "old"))
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text('"mine"')
    with pytest.raises(InputError, match="only its own files"):
        publish(tmp_path, FILES)
    assert (tmp_path / name).read_text() == '"mine"'
    assert "new" not in [x.read_text() for x in tmp_path.rglob("*.html")]


@pytest.mark.parametrize(("name", "target"), [("index.html", "missing"), ("theorems", "")])
def test_a_link_is_not_followed(tmp_path, name, target):
    site, elsewhere = tmp_path / "site", tmp_path / "elsewhere"
    site.mkdir(), elsewhere.mkdir()
    (site / name).symlink_to(elsewhere / target)
    with pytest.raises(InputError, match=name):
        publish(site, FILES)
    assert not list(elsewhere.iterdir())


def test_a_record_cannot_have_files_elsewhere_removed(tmp_path):
    (site := tmp_path / "site").mkdir()
    (thesis := tmp_path / "thesis.tex").write_text("mine")
    digests = [sha256(b"mine").hexdigest()]
    (site / RECORD).write_text(
        json.dumps({"files": {"../thesis.tex": digests, str(thesis): digests}})
    )
    publish(site, FILES)
    assert thesis.read_text() == "mine"


def test_a_run_that_was_cut_short_can_be_repeated(tmp_path, monkeypatch):
    publish(tmp_path, dict.fromkeys(FILES, "old"))
    write = disk.write_atomically

    def interrupted(path, content):
        if path.name == "a.html":
            raise KeyboardInterrupt
        write(path, content)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(disk, "write_atomically", interrupted)
        publish(tmp_path, FILES)
    publish(tmp_path, FILES)
    assert (tmp_path / "theorems/a.html").read_text() == "new"


@pytest.mark.parametrize("name", ["", "index.html", "index.html/site"])
def test_the_command_refuses_before_it_checks_anything(report, tmp_path, name):
    (tmp_path / "index.html").write_text("mine")
    done = report(tmp_path / name, "--only", "contraction")
    assert done.status == 2
    assert "index.html" in done.err and "contraction" not in done.err
