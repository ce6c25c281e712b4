"""The forecast as a step from saved states and new rows."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from io import BytesIO
from typing import Any
from zipfile import BadZipFile

import numpy as np

from glycause.analyses.forecast.days import during, measured, needed_from, tracks_of
from glycause.analyses.forecast.features import LOOKBACK, Tracks
from glycause.analyses.forecast.network import population
from glycause.analyses.forecast.personal import Adaptation
from glycause.analyses.forecast.predict import answer
from glycause.analyses.forecast.result import (
    WARNING_CHANCE,
    Forecast,
    Request,
    assemble,
    joined,
)
from glycause.errors import InputError
from glycause.record import Record, Track

STATE_VERSION = 2


@dataclass(frozen=True, eq=False)
class ForecastStep:
    states: dict[str, bytes]
    """Everybody who had a state or is in the record."""
    forecast: Forecast
    """From each new reading."""


def advance(
    states: Mapping[str, bytes],
    record: Record,
    *,
    horizons: Sequence[int] = (30, 60),
    level: float = 0.9,
    warn_at: float = WARNING_CHANCE,
) -> ForecastStep:
    """Take in new rows. However time is cut into steps, the forecasts are those of a replay.

    Parameters
    ----------
    states
        What the previous step returned. New people have none.
    record
        The new rows. One that is no later than a row of its signal which the state has seen is
        ignored, so rows may be sent again.
    horizons, level, warn_at
        As in `forecast_glucose`.

    Returns
    -------
    ForecastStep
        The states for the next step, and a forecast in mg/dL from each new reading.
    """
    request, weights = Request(horizons, level, warn_at), population()
    moved, parts = dict(states), []
    for person in map(measured, record.each()):
        name, tracks = person.person, tracks_of(person)
        adaptation, first = Adaptation.initial(weights), -np.inf
        if name in states:
            adaptation, kept = _from_bytes(name, states[name])
            tracks = {signal: _extended(kept[signal], tracks[signal]) for signal in tracks}
            first = _just_after(kept["glucose"])
        estimates, adaptation = answer(tracks, adaptation, weights, first, request)
        if not estimates.values.size:
            estimates = estimates._replace(why_not="There are no new sensor readings.")
        parts.append(assemble(name, person.unit, tracks["glucose"], first, request, estimates))
        moved[name] = _to_bytes(adaptation, needed_from(tracks, adaptation.start))
    return ForecastStep(moved, replace(joined(parts, request), unit=record.unit))


def _just_after(track: Track) -> float:
    return float(np.nextafter(track.instant[-1], np.inf)) if len(track) else -np.inf


def _extended(kept: Track, new: Track) -> Track:
    return Track(*np.hstack([astuple(kept), astuple(during(new, _just_after(kept)))]))


def _mark() -> list[int]:
    """An adaptation is a correction to one population model, and fits no other."""
    return [STATE_VERSION, zlib.crc32(population()["mean"].tobytes())]


def _to_bytes(adaptation: Adaptation, tracks: Tracks) -> bytes:
    arrays: dict[str, Any] = {signal: astuple(track) for signal, track in tracks.items()}
    arrays |= asdict(adaptation) | {"products": np.triu(adaptation.products)}
    file = BytesIO()
    np.savez_compressed(file, version=_mark(), **arrays)
    return file.getvalue()


def _from_bytes(person: str, state: bytes) -> tuple[Adaptation, Tracks]:
    """Of a state that another model made, only the rows are of use. Adaptation starts from them."""
    try:
        with np.load(BytesIO(state)) as saved:
            tracks = {signal: Track(*saved[signal]) for signal in LOOKBACK}
            if saved["version"].tolist() != _mark():
                return Adaptation.initial(population()), tracks
            adaptation = Adaptation(
                products=saved["products"] + np.triu(saved["products"], 1).T,
                cross_products=saved["cross_products"],
                stretch=saved["stretch"],
                baselines=saved["baselines"],
                days=int(saved["days"]),
                start=float(saved["start"]),
            )
            return adaptation, tracks
    except (BadZipFile, EOFError, KeyError, ValueError, zlib.error) as error:
        raise InputError(
            f"the saved forecast state of {person!r} is damaged. "
            "Leave it out, and pass the person's rows again."
        ) from error
