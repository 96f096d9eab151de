"""A light client for a facewire server: stream frames, upload labels, run jobs."""

from facewire_client.blocking import Client, Stream
from facewire_client.client import AsyncClient
from facewire_client.messages import Face, FacewireError, Job, Result
from facewire_client.stream import AsyncStream

__all__ = [
    "AsyncClient",
    "AsyncStream",
    "Client",
    "Face",
    "FacewireError",
    "Job",
    "Result",
    "Stream",
]
