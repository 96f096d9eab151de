"""Real job workers and a real Postgres of our own."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.serving import FACEWIRE, free_port, wait_until


@contextmanager
def working(data, database_url="", **options):
    """Run `facewire worker` on the folder `data`; `options` go to Popen."""
    variables = os.environ | {"FACEWIRE_DATABASE_URL": database_url, "FACEWIRE_NICE": "0"}
    with data.with_name(f"{data.name}-workers.log").open("ab") as log:
        command = [*FACEWIRE, "worker", "--data", str(data)]
        process = subprocess.Popen(command, env=variables, stdout=log, stderr=log, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(60)


def postgres_programs():
    """The folder that holds initdb and postgres, or None."""
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    if shutil.which("pg_config"):
        folders.append(Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip()))
    return next((folder for folder in folders if (folder / "initdb").exists()), None)


@contextmanager
def postgres():
    """Start an empty Postgres on loopback, and give its URL."""
    programs, port = postgres_programs(), str(free_port())
    assert programs, "Postgres is not installed"
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        how = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        subprocess.run(
            [programs / "initdb", "-NU", "facewire", "-A", "trust", "."], check=True, **how
        )
        address = ["-h", "127.0.0.1", "-p", port]
        with subprocess.Popen(
            [programs / "postgres", "-D", ".", "-Fk", "", *address], **how
        ) as server:
            try:
                wait_until(lambda: subprocess.call([programs / "pg_isready", "-q", *address]) == 0)
                yield f"postgresql://facewire@127.0.0.1:{port}/facewire"
            finally:
                server.send_signal(signal.SIGINT)
