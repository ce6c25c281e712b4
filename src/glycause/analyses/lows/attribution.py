"""Which readings spoke for which cause: expected gradients (Erion et al. 2021)."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from glycause.analyses.excursions.events import events_by_person
from glycause.analyses.lows.causes import PAPER_CAUSES
from glycause.analyses.lows.network import Features, series_gradient
from glycause.analyses.lows.shape import (
    BEFORE,
    OWN_CHANNELS,
    shape_features,
    shape_model,
    traces_at,
)
from glycause.arrays import Floats
from glycause.files import StrPath
from glycause.record import NoAnswer, Record, Result, Track, unanswered
from glycause.record.track import as_times
from glycause.weights import Weights

SAMPLES = 48
_SCHEMA = pl.Schema(
    {
        "person": pl.String(),
        "start": pl.Datetime("us"),
        "minute": pl.Int64(),
        **dict.fromkeys(("glucose", *PAPER_CAUSES), pl.Float64()),
    }
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Attributions(Result):
    """A row per low and quarter hour before it: what that reading adds to each cause's logit."""


def attribute_lows(
    record: Record, *, events: str = "consensus", model: StrPath | None = None, seed: int = 0
) -> Attributions:
    """What the glucose-only network saw in each low. The options are those of `explain_lows`.

    Returns
    -------
    Attributions
        A row per low and quarter of an hour before it, with its glucose in mg/dL.
    """
    weights, tables, skipped = shape_model(model), [_SCHEMA.to_frame()], []
    for person, lows in events_by_person(record, events):
        if isinstance(lows, NoAnswer):
            skipped.append(lows)
            continue
        track = person.track("glucose")
        traces = traces_at(track, lows.onset)
        shares = attributions(weights, track, lows.onset, seed).reshape(-1, len(PAPER_CAUSES))
        columns = (
            [person.person] * len(shares),
            as_times(lows.clock).repeat(len(BEFORE)),
            np.tile(BEFORE.astype(np.int64), len(lows.onset)),
            np.where(traces.missing, np.nan, traces.glucose).ravel(),
            *shares.T,
        )
        tables.append(
            pl.DataFrame(dict(zip(_SCHEMA, columns, strict=True)), _SCHEMA, nan_to_null=True)
        )
    return Attributions(table=pl.concat(tables), unanswered=unanswered(skipped), unit=record.unit)


def attributions(weights: Weights, track: Track, onsets: Floats, seed: int = 0) -> Floats:
    """Shaped (lows, steps, causes), against the person's own trace at moments drawn by chance."""
    moments = np.random.default_rng(seed).choice(track.instant, SAMPLES)
    baselines = shape_features(traces_at(track, moments)).series
    return expected_gradients(weights, shape_features(traces_at(track, onsets)), baselines)


def expected_gradients(weights: Weights, features: Features, baselines: Floats) -> Floats:
    """The gradient somewhere on the way from each baseline to the low, times that way, averaged.

    Only the trace moves: the time of day and the usual day stay the low's own. Logits are taken
    relative to their mean, because a shift in all of them changes no probability.
    """
    count, causes = len(baselines), len(PAPER_CAUSES)
    along = ((np.arange(count) + 0.5) / count)[:, None, None]
    shares = np.zeros((*features.series.shape[:2], causes))
    for low, (series, numbers) in enumerate(zip(*features, strict=True)):
        way = series - baselines
        way[..., OWN_CHANNELS:] = 0
        between = Features(series - along * way, np.tile(numbers, (count, 1)))
        for cause, direction in enumerate(np.eye(causes)[:-1] - 1 / causes):
            shares[low, :, cause] = (series_gradient(weights, between, direction) * way).sum(
                axis=(0, 2)
            )
    shares[..., -1] = -shares.sum(axis=-1)
    return shares / count
