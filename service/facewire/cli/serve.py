"""`facewire serve`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option


def serve(
    context: Context,
    host: Annotated[str | None, Option(show_default="127.0.0.1")] = None,
    port: Annotated[int | None, Option(show_default="8000")] = None,
    data: Annotated[Path | None, Option(show_default="facewire-data")] = None,
    workers: Annotated[int | None, Option(help="API processes, one a core.")] = None,
    max_streams: Annotated[int | None, Option(help="For each API process.")] = None,
    idle_s: Annotated[float | None, Option(help="When a silent socket is closed.")] = None,
    job_worker: Annotated[bool | None, Option(help="Run a job worker too.")] = None,
    allowed_hosts: Annotated[str | None, Option(help="Host names, with commas between.")] = None,
    allowed_origins: Annotated[str | None, Option(help="Other sites whose pages may call.")] = None,
    tls_cert: Annotated[Path | None, Option(help="A PEM certificate, to serve HTTPS.")] = None,
    tls_key: Annotated[Path | None, Option(help="Its private key.")] = None,
    log_level: Annotated[str | None, Option(help="debug, info, warning or error.")] = None,
) -> None:
    """Serve the API and the studio, with one job worker.

    Each option is also a variable, such as FACEWIRE_PORT. Secrets are variables only:
    FACEWIRE_TOKEN, which any host beyond loopback needs, and FACEWIRE_DATABASE_URL.
    With no token set, it makes one, and prints an address that signs the studio in.
    """
    from facewire.api.server import run_server
    from facewire.api.settings import read_settings

    run_server(read_settings(**context.params))
