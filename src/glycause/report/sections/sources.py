"""What was read, and what was set aside."""

import polars as pl

from glycause.record.signals import SIGNALS
from glycause.report.html import render
from glycause.report.section import Section
from glycause.report.subject import Subject


def build(subject: Subject) -> Section:
    record, time = subject.record, pl.col("time")
    coverage = record.table.group_by("signal").agg(
        rows=pl.len(), days=time.dt.date().n_unique(), first=time.min(), last=time.max()
    )
    rank = pl.col("signal").replace_strict(list(SIGNALS), range(len(SIGNALS)))
    left_out = (
        record.audit.filter(pl.col("outcome") != "kept")
        .group_by("signal", "outcome", "reason")
        .agg(pl.col("rows").sum())
    )
    flagged = record.table.drop_nulls("flag").group_by("signal", "flag").len("rows")
    html = render(
        "sources.html",
        subject=subject,
        labels={name: signal.label for name, signal in SIGNALS.items()},
        formats=record.audit["format"].drop_nulls().unique().sort().to_list(),
        coverage=coverage.sort(rank).to_dicts(),
        left_out=left_out.sort("rows", "signal", "reason", descending=True).to_dicts(),
        flagged=flagged.sort("signal", "flag").to_dicts(),
    )
    return Section("What was read", html)
