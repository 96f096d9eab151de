import subprocess
import sys

import pytest

from facewire.errors import InputError
from facewire.store.disk import Disk
from facewire.store.names import file_name

HOLD_SCRATCH = """
import pathlib, sys
from facewire.store.disk import Disk
with Disk(pathlib.Path(sys.argv[1])).scratch() as folder:
    print(folder.name, flush=True)
    input()
"""


def test_scratch_is_swept_only_once_its_process_is_dead(tmp_path):
    disk, command = Disk(tmp_path), [sys.executable, "-c", HOLD_SCRATCH, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        name = holder.stdout.readline().decode().strip()
        disk.sweep()
        assert disk.is_in_use(name) and (tmp_path / "scratch" / name).is_dir()
        holder.kill()
        holder.wait()
    disk.sweep()
    assert not disk.is_in_use(name) and not list(tmp_path.glob("*/*"))


@pytest.mark.parametrize("name", ["a/../../b", "/etc", "a\\b", "%2E%2E", "ë" * 40, "<b>Zoë</b>"])
def test_any_name_is_one_entry_of_its_folder(tmp_path, name):
    (tmp_path / f"{file_name(name, 'model')}.fwm").touch()
    assert [path.is_file() for path in tmp_path.iterdir()] == [True]


@pytest.mark.parametrize("name", ["", " ", ".", "..", "../a", "a\0", "a\n", "\ud800", "ë" * 41])
def test_unusable_names_are_refused(name):
    with pytest.raises(InputError, match="model's name"):
        file_name(name, "model")
