import errno
import os
from pathlib import Path

import pytest

from reticent import InputError
from reticent.core.files import Pending, check_targets, commit


def test_an_input_is_refused_as_a_target_under_any_name():
    Path("in.csv").write_text("a")
    Path("soft.csv").symlink_to("in.csv")
    os.link("in.csv", "hard.csv")
    for name in ("in.csv", "./in.csv", "soft.csv", "hard.csv"):
        with pytest.raises(InputError, match="inputs are never changed"):
            check_targets({"-o": Path(name)}, [Path("in.csv")], overwrite=True)


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ({"-o": "old.csv"}, "overwrite=True"),
        ({"-o": "nowhere/new.csv"}, "no folder nowhere"),
        ({"-o": "."}, "is a folder"),
        ({"-o": "new", "--report": "./new"}, "both name"),
    ],
)
def test_bad_targets_are_named(targets, message):
    Path("old.csv").touch()
    with pytest.raises(InputError, match=message):
        check_targets({option: Path(name) for option, name in targets.items()}, [], overwrite=False)


@pytest.mark.parametrize(
    ("trouble", "raised"),
    [(OSError(errno.ENOSPC, "No space left"), InputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_full_disk_or_an_interrupt_leaves_everything_as_it_was(monkeypatch, trouble, raised):
    Path("old.csv").write_text("old")
    outcomes = iter([None, trouble])

    def fsync(_):
        if outcome := next(outcomes):
            raise outcome

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(raised):
        commit([Pending(Path("old.csv"), b"new"), Pending(Path("report.html"), b"page")], overwrite=True)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"old.csv": "old"}


@pytest.mark.parametrize(("private", "overwrite"), [(False, False), (True, True)])
def test_a_file_that_appeared_meanwhile_is_kept(private, overwrite):
    Path("file").write_text("theirs")
    with pytest.raises(InputError, match="appeared"):
        commit([Pending(Path("file"), b"ours", private)], overwrite)
    assert [path.read_text() for path in Path().iterdir()] == ["theirs"]


def test_a_replacement_is_no_more_open_than_the_old_file():
    Path("file").touch(mode=0o600)
    commit([Pending(Path("file"), b"new")], overwrite=True)
    assert (Path("file").read_bytes(), Path("file").stat().st_mode & 0o777) == (b"new", 0o600)
