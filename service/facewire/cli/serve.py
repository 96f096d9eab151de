"""`facewire serve`."""

from pathlib import Path


def serve(host: str = "127.0.0.1", port: int = 8000, data: Path = Path("facewire-data")) -> None:
    """Serve the API and the studio."""
    import uvicorn

    from facewire.api.app import create_app
    from facewire.api.settings import Settings

    uvicorn.run(create_app(Settings(data=data)), host=host, port=port)
