import polars as pl
import pytest

import glycause as gc
from glycause.charts.outbreaks import daily_cases, map_places
from glycause.charts.style import as_svg
from tests.analyses.test_outbreaks import PLACES, counts, graded, three_outbreaks


@pytest.mark.parametrize(("raised", "title"), [("ab", "cluster 1"), ("", "the whole region")])
def test_the_chart_shows_the_first_cluster_or_else_the_region(raised, title):
    svg = as_svg(gc.chart(gc.find_outbreaks(counts(raised), PLACES, max_km=10)))
    assert f"New cases in {title}" in svg
    assert [f">{key}</text>" in svg for key in ("in an alert", "other places")] == [
        bool(raised)
    ] * 2
    assert ">N</text>" in svg


@pytest.mark.parametrize("columns", [pl.all(), pl.exclude("monitored")])
def test_the_curve_adds_up_to_the_figures_of_the_scan(columns):
    growing = counts("ab").with_columns(pl.col("monitored") + pl.int_range(pl.len()) ** 2 % 400)
    scan = gc.find_outbreaks(growing.select(columns), PLACES, max_km=10)
    cluster = scan.table.row(0, named=True)
    own = daily_cases(scan.counts, cluster).drop_nulls("counted")
    assert own["counted"].sum() == cluster["observed"]
    assert own["expected"].sum() == pytest.approx(cluster["expected"])


def test_an_outbreak_that_was_hidden_keeps_its_usual_level_on_earlier_days():
    scan = gc.find_outbreaks(three_outbreaks(graded=True), PLACES, max_km=3)
    expected = daily_cases(scan.counts, scan.table.row(2, named=True))["expected"]
    assert expected.tail(3).to_list() == pytest.approx([5, 5, 15])


def test_a_place_without_people_monitored_is_not_one_without_cases():
    last = pl.col("date") == pl.col("date").max()
    left = pl.col("place").replace_strict({"a": 0, "b": 9}, default=pl.col("monitored"))
    thinned = counts("").with_columns(monitored=pl.when(last).then(left).otherwise("monitored"))
    statuses = map_places(thinned, PLACES, graded=False)["status"].to_list()
    assert statuses[:3] == ["no data", "little data", "other places"]


def test_a_map_of_graded_evidence_shows_the_people_with_signs_that_the_cluster_counts():
    scan = gc.find_outbreaks(graded("ab"), PLACES, max_km=10)
    dots = map_places(scan.counts, PLACES, graded=True)
    assert dots["cases"].to_list() == [65, 65, 40, 40, 40, 40]
    assert "People with signs of illness that day" in as_svg(gc.chart(scan))
    by_cases = gc.find_outbreaks(graded("ab"), PLACES, max_km=10, graded=False)
    assert "Cases in the last 7 days" in as_svg(gc.chart(by_cases))
