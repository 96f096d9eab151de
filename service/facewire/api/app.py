"""The service, put together."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from fastapi import APIRouter, FastAPI, HTTPException, Request
from fastapi.middleware import Middleware
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from pydantic import SecretStr
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from facewire.api import datasets, errors, jobs, landmarks, metrics, models, studies, tokens, track
from facewire.api.guard import Guard
from facewire.api.responses import Finisher
from facewire.api.service import Service
from facewire.api.settings import Settings
from facewire.assets import WEB_FOLDER
from facewire.jobs.client import Jobs
from facewire.store.folder import DataFolder

MAX_BODY_BYTES = 2**20  # routes that take a file have limits of their own

router = APIRouter(tags=["operation"])


@router.get("/", include_in_schema=False)
async def studio() -> FileResponse:
    return FileResponse(WEB_FOLDER / "studio" / "index.html")


@router.get("/healthz")
async def check_health(request: Request) -> dict[str, str]:
    """200 once frames can be tracked, and 503 while the kernels compile."""
    compiled = request.app.state.service.compiled
    if not compiled.done():
        raise HTTPException(503, "the kernels are being compiled")
    compiled.result()
    return {"status": "ok"}


def _use_standard_media_types() -> None:
    """Windows' registry often says that .js is plain text, and browsers refuse such a module."""
    for suffix, media_type in mimetypes.MimeTypes().types_map[True].items():
        mimetypes.add_type(media_type, suffix)


def create_app(settings: Settings) -> FastAPI:
    _use_standard_media_types()
    folder = DataFolder(settings.data)
    job_client = Jobs(folder, settings.database_url)
    secret = settings.token or SecretStr(folder.token())
    access = tokens.Access(secret, admits_guests=not settings.token)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.service = Service(folder, settings.max_streams)
        with closing(job_client):
            yield

    app = FastAPIOffline(  # FastAPI's own /docs would load its scripts from another site
        title="facewire",
        version="1",
        description="Frames are streamed to the WebSocket `/v1/track`, which OpenAPI cannot show.",
        redoc_url=None,
        lifespan=lifespan,
        middleware=_middleware(settings, access),
        exception_handlers=dict.fromkeys(errors.HANDLED, errors.answer_error),
        responses={"4XX": {"model": errors.Problem, "description": "Refused"}},
        strict_content_type=False,  # the guard is what keeps other sites' pages out
        telemetry={"auto_configure": False},
    )
    app.state.settings, app.state.access, app.state.jobs = settings, access, job_client
    for module in (track, landmarks, tokens, models, datasets, jobs, studies, metrics):
        app.include_router(module.router)
    app.include_router(router)
    app.mount("/static", StaticFiles(directory=WEB_FOLDER))
    return app


def _middleware(settings: Settings, access: tokens.Access) -> list[Middleware]:
    """Outermost first. CORS comes before the guard, since a preflight carries no token."""
    origins = settings.allowed_origins
    return [
        Middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["ETag", "Link"],
        ),
        Middleware(Finisher),
        Middleware(Guard, settings, access),
        Middleware(RequestBodyLimitMiddleware, MAX_BODY_BYTES),
    ]
