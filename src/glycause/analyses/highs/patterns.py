"""Causes of highs that keep coming back, in words."""

import polars as pl

from glycause.analyses.excursions.recurrence import counted, recurring
from glycause.analyses.highs import causes
from glycause.analyses.highs.explain import Highs

_CLAIMS = {
    causes.MISSED: "look like food with no bolus",
    causes.LATE: "had their bolus only after the rise began",
    causes.SMALL: "followed a bolus that fell short",
    causes.SPIKE: "came before a large enough bolus could act",
    causes.REBOUND: "were a rebound from a low",
    causes.BASAL: "point to too little basal insulin",
    causes.DELIVERY: "point to insulin that did not arrive",
    causes.MEAL: "look like food",
}


def recurring_patterns(highs: Highs) -> pl.DataFrame:
    """The rows of `excursions.recurrence.recurring`, with a `text`. The longest come first."""
    found = recurring(highs.table).sort("person", -pl.col("minutes"), "period", "cause")
    rows = found.select("episodes", "out_of", "period", "cause").iter_rows()
    texts = [
        f"{counted(n, of, period, 'highs')} {_CLAIMS[cause]}." for n, of, period, cause in rows
    ]
    return found.with_columns(text=pl.Series(texts, dtype=pl.String))
