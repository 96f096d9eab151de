"""The routes for models, datasets and jobs, put together."""

from fastapi import FastAPI

from facewire.api import datasets, jobs, models
from facewire.jobs.client import Jobs


def mount(app: FastAPI, client: Jobs) -> None:
    app.state.jobs = client
    for module in (models, datasets, jobs):
        app.include_router(module.router)
