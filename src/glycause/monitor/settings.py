"""The one TOML file that sets a monitor up. `templates/monitor.toml` explains each key."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from glycause.analyses.illness import DEFAULT_FALSE_ALARMS
from glycause.analyses.illness.signs import control_limit
from glycause.analyses.outbreaks import ALERT_DAYS
from glycause.engines.scan.clusters import MOST_REPLICATES
from glycause.errors import InputError
from glycause.record.people import check_timezone

DEFAULT_DATABASE = "sqlite:///monitor.db"


def _beside_the_file(path: object, info: ValidationInfo) -> object:
    if not isinstance(path, str):
        return path
    return (info.context or Path()) / Path(path).expanduser() if path else None


def _zone(name: str) -> str:
    check_timezone(name)
    return name


NearbyPath = Annotated[Path | None, BeforeValidator(_beside_the_file)]
Addresses = Annotated[list[str], BeforeValidator(lambda x: [x] if isinstance(x, str) else x)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True)


class RegionSettings(_Section):
    name: str = Field("Our region", pattern=r"^[^\r\n]{1,60}$")
    timezone: Annotated[str, AfterValidator(_zone)]
    cell_resolution: int = Field(6, ge=2, le=7)
    places: NearbyPath = None
    outline: NearbyPath = None


class Storage(_Section):
    url: str = DEFAULT_DATABASE
    keep_readings_days: int = Field(60, ge=8, le=36_500)


class Scan(_Section):
    max_km: float = Field(20, ge=0)
    max_days: int = Field(7, ge=1, le=28)
    replicates: int = Field(999, le=MOST_REPLICATES)
    alert_days: float = Field(ALERT_DAYS, gt=1)
    false_alarms: float = DEFAULT_FALSE_ALARMS
    graded: bool = True

    @model_validator(mode="after")
    def _can_alert(self) -> Self:
        control_limit(self.false_alarms)
        if self.replicates + 1 < self.alert_days:
            raise ValueError("with fewer replicates than alert_days, nothing could ever alert")
        return self


class Alerts(_Section):
    folder: NearbyPath = Field(default="alerts")  # type: ignore[assignment]
    sms: Addresses = []
    email: Addresses = []
    everywhere: bool = False

    @property
    def reach_anybody(self) -> bool:
        """A folder tells nobody."""
        return bool(self.sms or self.email)


class Server(_Section):
    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8470, ge=0, le=65535)
    public_url: str | None = Field(None, pattern=r"^https?://[^/\s]+/?$")
    uploads_per_minute: int = Field(300, ge=1)


class Settings(_Section):
    format: Literal[1]
    home: Path
    """The folder of the file."""
    region: RegionSettings
    store: Storage
    scan: Scan
    alerts: Alerts
    server: Server

    @classmethod
    def load(cls, path: Path) -> Self:
        home = path.resolve().parent
        try:
            stated = tomllib.loads(path.read_text("utf-8-sig"))
            sections: dict[str, object] = {n: {} for n in ("store", "scan", "alerts", "server")}
            return cls.model_validate(sections | stated | {"home": home}, context=home)
        except FileNotFoundError:
            raise InputError(
                f"{path}: there is no such file. Make it with `glycause monitor init`, "
                "or name yours with --config."
            ) from None
        except ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(map(str, fault["loc"]))
            reason = fault["msg"].removeprefix("Value error, ").rstrip(".")
            if fault["type"] == "extra_forbidden":
                reason = "there is no such setting"
            raise InputError(f"{path}: {key}: {reason}.") from None
        except (OSError, ValueError) as error:
            raise InputError(f"{path}: cannot be read as UTF-8 TOML: {error}.") from None
