"""Prometheus metrics. Each process keeps its own in a file, and any of them can add those up."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil
from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector, mark_process_dead
from prometheus_client.registry import Collector

from facewire.errors import UnavailableError
from facewire.jobs.client import Jobs

router = APIRouter(tags=["operation"])

STREAMS = Gauge("facewire_streams", "Open streams", multiprocess_mode="livesum")
CLOSED = Counter("facewire_streams_closed", "Streams that the server refused or ended", ["code"])
_FRAMES = Counter("facewire_frames", "Frames received", ["outcome"])
TRACKED, DROPPED, REFUSED = map(_FRAMES.labels, ("tracked", "dropped", "refused"))
DELAY = Histogram(
    "facewire_frame_delay_seconds",
    "From reading a frame to having its result",
    buckets=(0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.033, 0.05, 0.1, 0.25, 1),
)


class _JobCounts(Collector):
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs

    def collect(self) -> Iterator[GaugeMetricFamily]:
        gauge = GaugeMetricFamily("facewire_jobs", "Jobs on all workers", labels=["state"])
        with suppress(UnavailableError):  # streams go on while the database is down
            for state, count in self._jobs.counts().items():
                gauge.add_metric([state], count)
        yield gauge


@router.get("/metrics")
def read_metrics(request: Request) -> PlainTextResponse:
    _forget_dead_processes()
    registry = CollectorRegistry()
    MultiProcessCollector(registry)
    registry.register(_JobCounts(request.app.state.jobs))
    return PlainTextResponse(generate_latest(registry), media_type="text/plain; version=0.0.4")


def _forget_dead_processes() -> None:
    """One that was killed could not count its streams out."""
    for file in Path(os.environ["PROMETHEUS_MULTIPROC_DIR"]).glob("gauge_livesum_*.db"):
        if not psutil.pid_exists(pid := int(file.stem.rpartition("_")[2])):
            mark_process_dead(pid)
