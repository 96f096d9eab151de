"""A light client for a facewire server: stream frames, upload labels, run jobs."""

from facewire_client.client import Client
from facewire_client.messages import Face, FacewireError, Job, Result
from facewire_client.stream import Stream

__all__ = ["Client", "Face", "FacewireError", "Job", "Result", "Stream"]
