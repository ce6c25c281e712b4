"""Causes of lows that keep coming back, in words."""

import polars as pl

from glycause.analyses.excursions.recurrence import counted, recurring
from glycause.analyses.lows import causes
from glycause.analyses.lows.explain import Lows

_FROM_LOGS = {
    causes.BASAL: "point to basal insulin",
    causes.CORRECTION: "followed a correction",
    causes.MEAL: "point to too large a meal bolus",
    causes.EXERCISE: "followed exercise",
    causes.AUTOMATED: "followed insulin that the pump added by itself",
}
_FROM_SHAPE = {
    causes.BASAL: "have the shape of too much basal insulin",
    causes.CORRECTION: "have the shape of an overcorrected high",
    causes.MEAL: "have the shape of too large a meal bolus",
    causes.ARTEFACT: "may be sensor artefacts",
}


def recurring_patterns(lows: Lows) -> pl.DataFrame:
    """Each cause of lows that keeps coming back.

    Returns
    -------
    polars.DataFrame
        `person, period, cause, lows, out_of, minutes, confidence` (the mean), `from_logs` (for most
        of them) and `text`, the commonest first.
    """
    found = recurring(lows.table).rename({"episodes": "lows"})
    found = found.sort("person", "lows", "period", "cause", descending=[False, True, False, False])
    hedged = set(
        lows.table.filter(pl.col("evidence").str.contains("if you take insulin"))["person"]
    )
    texts = [_sentence(row["person"] in hedged, **row) for row in found.iter_rows(named=True)]
    return found.with_columns(text=pl.Series(texts, dtype=pl.String))


def _sentence(
    hedged: bool, *, period: str, cause: str, lows: int, out_of: int, from_logs: bool, **_: object
) -> str:
    claim = (_FROM_SHAPE | _FROM_LOGS if from_logs else _FROM_LOGS | _FROM_SHAPE)[cause]
    if period == "night":
        claim = claim.replace("a correction", "a late correction")
    condition = ", if you take insulin" if hedged and cause in causes.INSULIN_CAUSES else ""
    return f"{counted(lows, out_of, period, 'lows')} {claim}{condition}."
