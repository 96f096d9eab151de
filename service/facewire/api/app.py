"""The service, put together."""

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from facewire.api import errors
from facewire.api.settings import Settings
from facewire.assets import WEB_FOLDER


def create_app(settings: Settings | None = None) -> FastAPI:
    app = FastAPI(
        title="facewire",
        version="1",
        exception_handlers=dict.fromkeys(errors.HANDLED, errors.answer_error),
        telemetry={"auto_configure": False},
    )
    app.state.settings = settings or Settings()
    app.mount("/static", StaticFiles(directory=WEB_FOLDER, check_dir=False))

    @app.get("/", include_in_schema=False)
    async def studio() -> FileResponse:
        return FileResponse(WEB_FOLDER / "studio" / "index.html")

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    return app
