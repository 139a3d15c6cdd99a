"""Settings: flags win over the environment, which wins over handrail.toml."""

import base64
import difflib
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AnyHttpUrl,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from handrail.addresses import is_loopback
from handrail.errors import SettingsError, describe
from handrail.files import expanded
from handrail.home import Home
from handrail.region import Region

_PREFIX = "HANDRAIL_"
_NOT_SETTINGS = {"home", "test_data"}
_SWAY_REPLIES = {"draft_languages", "second_look", "evidence_count", "gpu_layers"}
_HostName = Annotated[str, Field(pattern=r"^([\w.-]+|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:]*)$")]
_Origin = Annotated[str, Field(pattern=r"^[a-z][a-z0-9+.-]*://[^/*\sA-Z]+$")]


class Settings(BaseSettings):
    """docs/settings.md describes each of these."""

    model_config = SettingsConfigDict(
        env_prefix=_PREFIX, env_ignore_empty=True, extra="forbid", frozen=True
    )

    model: str = Field("smollm3-3b", min_length=1)
    threads: int | None = Field(None, ge=1, le=256)
    gpu_layers: int = Field(0, ge=-1, le=1000)
    model_url: str | None = None
    model_key: SecretStr | None = None
    model_slots: int = Field(1, ge=1, le=64)
    model_timeout: float = Field(60, gt=0, le=3600)
    queue_size: int = Field(8, ge=0, le=64)
    queue_seconds: float = Field(60, gt=0, le=3600)
    overload: Literal["authored", "refuse"] = "authored"
    draft_languages: tuple[str, ...] | None = None
    second_look: bool | None = None
    evidence_count: int = Field(3, ge=1, le=10)
    protocol: str = "supportive"
    protocols: Path | None = None
    language: str = "en"
    region: Region | None = None
    host: str = "127.0.0.1"
    port: int = Field(8470, ge=1, le=65535)
    allowed_hosts: tuple[_HostName, ...] = ()
    allowed_origins: tuple[_Origin, ...] = ()
    require_keys: bool = False
    requests_per_minute: int = Field(3000, ge=1, le=1_000_000)
    database_url: SecretStr | None = None
    classifier: Path | None = None
    crisis_lines: Path | None = None
    checkpoint_records: int = Field(100, ge=1, le=100_000)
    checkpoint_seconds: float = Field(60, gt=0, le=86_400)
    retention_days: float | None = Field(None, gt=0, le=36_500)
    webhook_url: AnyHttpUrl | None = None
    webhook_secret: SecretStr | None = Field(None, min_length=24)

    @model_validator(mode="after")
    def _webhook_is_signed(self) -> Self:
        if self.webhook_url and not self.webhook_secret:
            raise ValueError("webhook_url needs webhook_secret, of 24 characters or more")
        self.webhook_key()
        return self

    @property
    def needs_keys(self) -> bool:
        """Of every caller. A proxy on this machine makes all of them look local."""
        return self.require_keys or not all(map(is_loopback, (self.host, *self.allowed_hosts)))

    def webhook_key(self) -> bytes:
        """A secret that starts with whsec_ is base64, as Standard Webhooks libraries expect."""
        secret = self.webhook_secret.get_secret_value() if self.webhook_secret else ""
        if secret.startswith("whsec_"):
            return base64.b64decode(secret.removeprefix("whsec_"), validate=True)
        return secret.encode()

    def swaying_replies(self) -> dict[str, Any]:
        """The settings that can change a reply, apart from those that name a hashed file."""
        return self.model_dump(mode="json", include=_SWAY_REPLIES)


def load_settings(home: Home, **flags: object) -> Settings:
    """A flag that is None was not given."""
    in_file = _read_file(home.settings)
    for key in in_file:
        _check_known(key, f"key '{key}' in {home.settings}")
    for name in os.environ:
        key = name.removeprefix(_PREFIX).lower()
        if name.startswith(_PREFIX) and key not in _NOT_SETTINGS:
            _check_known(key, f"environment variable {name}")
    given: dict[str, Any] = {key: value for key, value in flags.items() if value is not None}
    try:
        return Settings(**in_file | EnvSettingsSource(Settings)() | given)
    except ValidationError as error:
        raise SettingsError(f"Bad setting. {describe(error)}.") from None
    except ValueError as error:
        raise SettingsError(f'Bad setting: {error}. Write a list as JSON: ["en"].') from None


def _read_file(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        raw = path.read_bytes()
        encoding = "utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        values = tomllib.loads(raw.decode(encoding))
    except (OSError, ValueError) as error:
        raise SettingsError(f"{path} cannot be read as UTF-8 TOML: {error}") from None
    for key in ("classifier", "crisis_lines", "protocols"):
        if isinstance(values.get(key), str):
            values[key] = path.parent / expanded(values[key])
    return values


def _check_known(key: str, where: str) -> None:
    known = sorted(Settings.model_fields)
    if key not in known:
        close = difflib.get_close_matches(key.lower(), known, n=1)
        hint = f"Did you mean '{close[0]}'?" if close else f"The settings are {', '.join(known)}."
        raise SettingsError(f"Unknown {where}. {hint}")
