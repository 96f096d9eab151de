"""What an operator can set, by flag or by FACEWIRE_* variable."""

from pathlib import Path
from typing import Annotated, cast

from fastapi import Depends
from fastapi.requests import HTTPConnection
from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FACEWIRE_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = 8000
    data: Path = Path("facewire-data")
    database_url: str | None = None
    token: SecretStr | None = None


async def _current(connection: HTTPConnection) -> Settings:
    return cast(Settings, connection.app.state.settings)


CurrentSettings = Annotated[Settings, Depends(_current)]
