import os
from contextlib import ExitStack

import pytest

from facewire.errors import InputError
from facewire.formats.aside import written_aside


@pytest.fixture
def old(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"old")
    return tmp_path / "a.csv"


def test_a_failure_leaves_the_old_file_and_clears_a_killed_runs_draft(old):
    old.with_name(".a.csv.part").write_bytes(b"left over")
    with pytest.raises(ZeroDivisionError), written_aside(old) as file:
        file.write(b"new")
        raise ZeroDivisionError
    assert [file.read_bytes() for file in old.parent.iterdir()] == [b"old"]


def test_a_link_stays_a_link_and_a_private_file_private(old):
    old.chmod(0o600)
    (link := old.with_name("link.csv")).symlink_to(old)
    with written_aside(link) as file:
        file.write(b"new")
    assert link.is_symlink() and old.read_bytes() == b"new" and old.stat().st_mode & 0o777 == 0o600


def test_a_named_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "a.jsonl")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with written_aside(pipe) as file:
            file.write(b"new")
        assert reader.read() == b"new" and pipe.is_fifo()


def test_of_two_runs_at_once_neither_publishes_the_others_half(old):
    first = ExitStack()
    first.enter_context(written_aside(old)).write(b"first")
    with written_aside(old) as second:
        with pytest.raises(InputError, match="another run"):
            first.close()
        assert old.read_bytes() == b"old"
        second.write(b"second")
    assert old.read_bytes() == b"second"
