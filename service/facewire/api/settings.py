"""What an operator can set, by flag or by FACEWIRE_* variable."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, FilePath, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from facewire.errors import InputError, first_cause


def _split(names: str) -> list[str]:
    return [name.rstrip("/") for name in names.lower().replace(",", " ").split()]


Names = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FACEWIRE_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    data: Path = Path("facewire-data")
    database_url: str | None = None
    workers: int = Field(default=1, ge=1)
    job_worker: bool = True
    # For each of `workers`: what one core tracks at 30 frames a second, with no frame dropped.
    max_streams: int = Field(default=80, ge=1)
    idle_s: float = Field(default=60, gt=0, le=86_400)
    token: SecretStr | None = None
    allowed_hosts: Names = Field(default_factory=list, validate_default=False)
    allowed_origins: Names = Field(default_factory=list, validate_default=False)
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"


def read_settings(**flags: Any) -> Settings:
    """A flag that is not None wins over its variable."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        raise InputError(first_cause(error.errors())) from None
