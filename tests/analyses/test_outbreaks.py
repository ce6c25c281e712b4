from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

from glycause import InputError, count_by_place, detect_illness, find_outbreaks
from tests.records import START, record_of, rows

FIRST = date(2026, 3, 1)
PLACES = pl.DataFrame(
    {"place": list("abcdef"), "latitude": [60.0, 60.05, 61, 61.5, 62, 62.5], "longitude": 10.0}
)


def counts(raised="", days=30, last=3, to=25, monitored=500):
    """Five cases a day in each place, but `to` on the `last` days in the `raised` ones."""
    daily = [
        (place, FIRST + timedelta(day), to if place in raised and day >= days - last else 5)
        for place in PLACES["place"]
        for day in range(days)
    ]
    table = pl.DataFrame(daily, ["place", "date", "cases"], orient="row")
    return table.with_columns(monitored=monitored) if monitored else table


@pytest.mark.parametrize("monitored", [500, None])
def test_a_local_rise_is_an_alert_and_no_rise_everywhere(monitored):
    result = find_outbreaks(counts("ab", monitored=monitored), PLACES, max_km=10)
    [best] = result.table.rows(named=True)
    assert (best["places"], best["observed"], best["start"]) == (["a", "b"], 150, date(2026, 3, 28))
    assert (best["recurrence_days"], best["alert"]) == (1000, True)
    assert result.everywhere.is_empty()


@pytest.mark.parametrize("monitored", [500, None])
def test_a_holiday_is_a_rise_everywhere_and_no_cluster(monitored):
    result = find_outbreaks(counts("abcdef", monitored=monitored), PLACES, max_km=10)
    assert result.table.is_empty()
    assert result.everywhere["start", "observed", "expected"].rows() == [
        (date(2026, 3, 28), 450, 90)
    ]


def test_a_rise_everywhere_that_is_over_is_not_reported():
    table = pl.concat([counts("abcdef"), counts(days=31).filter(date=date(2026, 3, 31))])
    assert find_outbreaks(table, PLACES, max_km=10).everywhere.is_empty()


def test_two_cases_after_weeks_of_almost_none_are_no_rise_everywhere():
    days = [FIRST + timedelta(day) for day in (0, 59, 59)]
    table = pl.DataFrame({"place": list("acf"), "date": days, "cases": 1})
    assert find_outbreaks(table, PLACES, max_km=10).everywhere.is_empty()


def test_two_outbreaks_far_apart_are_two_alerts():
    table = find_outbreaks(counts("af"), PLACES, max_km=10).table
    assert table["places", "alert"].rows() == [(["a"], True), (["f"], True)]


def test_later_rows_and_the_order_of_rows_change_nothing():
    noise = pl.Series(np.random.default_rng(0).poisson(5, 180))
    table, end = counts(monitored=None).with_columns(cases=noise), date(2026, 3, 20)
    whole = find_outbreaks(table.reverse(), PLACES.reverse(), max_km=10, end=end)
    so_far = find_outbreaks(table.filter(pl.col("date") <= end), PLACES, max_km=10)
    assert whole.table.height
    assert whole.table.equals(so_far.table)


def test_the_permutation_model_uses_days_before_those_kept_one_by_one():
    best = find_outbreaks(counts("f", days=200, monitored=None), PLACES, max_km=10).table
    assert best["expected"][0] == pytest.approx((200 * 5 + 60) * (90 + 60) / (200 * 30 + 60))


def test_pandas_frames_with_text_dates_give_the_same_clusters():
    frames = (
        pd.DataFrame(each.cast(pl.String).to_dict(as_series=False))
        for each in (counts("c"), PLACES)
    )
    assert find_outbreaks(*frames, max_km=10).table["places"].to_list() == [["c"]]


def test_the_papers_threshold_mistakes_a_holiday_for_outbreaks():
    holiday = counts("abcdef")
    assert find_outbreaks(holiday, PLACES, max_km=10, method="paper").table.height == 5
    fixed = find_outbreaks(holiday, PLACES, max_km=10, method="paper", threshold=95).table
    assert fixed["places", "observed"].rows() == [(["a", "b"], 190)]


@pytest.mark.parametrize(
    ("table", "options", "reason"),
    [
        (counts().with_columns(cases=0, monitored=0), {}, "Nobody was monitored"),
        (counts().filter(place="a"), {}, "only one place"),
        (counts(days=1, monitored=None), {}, "several days"),
        (counts("a", monitored=None).filter(place="a"), {}, "several places"),
        (counts("a", last=1, monitored=None).with_columns(pl.col("cases") - 5), {}, "several days"),
        (counts(days=9), {"method": "paper"}, "14 days of counts"),
        (counts("a"), {"replicates": 99}, "99 replicates cannot"),
        (counts(days=15), {}, "14 days before the last 7"),
    ],
)
def test_what_cannot_be_known_gets_a_named_no_answer(table, options, reason):
    assert reason in find_outbreaks(table, PLACES, max_km=10, **options).unanswered["reason"][0]


@pytest.mark.parametrize(
    ("table", "places", "options", "message"),
    [
        (counts().drop("cases"), PLACES, {}, "has no 'cases'"),
        (counts(), PLACES.head(5), {}, "row 151: place is 'f'"),
        (counts().with_columns(cases=-1), PLACES, {}, "cases is '-1'"),
        (counts().with_columns(cases=0.5), PLACES, {}, "a whole number"),
        (counts().with_columns(cases=None), PLACES, {}, "cases is empty"),
        (counts(monitored=4), PLACES, {}, "at most `monitored`"),
        (pl.concat([counts()] * 2), PLACES, {}, "one row a day"),
        (counts().with_columns(date=pl.lit("01/02/2026")), PLACES, {}, "a date such as"),
        (counts(), PLACES.with_columns(latitude=float("nan")), {}, "latitude is 'nan'"),
        (counts(), pl.concat([PLACES, PLACES.with_columns(longitude=9.0)]), {}, "two positions"),
        (counts(), PLACES, {"end": "2027-01-01"}, "the counts run from"),
        (counts(), PLACES, {"method": "scan"}, "must be default or paper"),
        (counts(), PLACES, {"threshold": 5}, "only for the method paper"),
        (counts(), PLACES, {"max_days": 0}, "max_days 1 to"),
        (counts(), PLACES, {"replicates": 0}, "replicates"),
    ],
)
def test_bad_input_is_refused_with_its_cause(table, places, options, message):
    with pytest.raises(InputError, match=message):
        find_outbreaks(table, places, max_km=10, **options)


def test_places_that_all_have_one_position_cannot_be_compared():
    result = find_outbreaks(counts("a"), PLACES.with_columns(latitude=60.0), max_km=10)
    assert "only one place" in result.unanswered["reason"][0]


def test_the_papers_threshold_needs_no_second_place():
    alone = counts("a").filter(place="a")
    assert find_outbreaks(alone, PLACES, max_km=10, method="paper", threshold=50).table.height == 1


def graded(raised=""):
    """No more cases anywhere, but on the last day 25 more with signs in the `raised` places."""
    more = 25 * (pl.col("place").is_in(list(raised)) & (pl.col("date") == pl.max("date")))
    return counts().with_columns(grade_0=460 - more, grade_1=35, grade_2=more, grade_3=5, grade_4=0)


def three_outbreaks(graded=False):
    """On the last day, 120, 110 and 45 in a, c and e, where 5 are usual."""
    sizes = pl.col("place").replace_strict({"a": 120, "c": 110, "e": 45}, default=5)
    ill = pl.when(pl.col("date") == pl.max("date")).then(sizes).otherwise(5)
    if graded:
        return counts().with_columns(
            grade_0=500 - ill, grade_1=ill, grade_2=0, grade_3=0, grade_4=0
        )
    return counts().with_columns(cases=ill)


@pytest.mark.parametrize(
    "table", [three_outbreaks(), three_outbreaks().drop("monitored"), three_outbreaks(graded=True)]
)
def test_two_large_outbreaks_do_not_hide_a_third(table):
    result = find_outbreaks(table, PLACES, max_km=3)
    assert result.table["places", "alert"].rows() == [([place], True) for place in "ace"]
    assert result.everywhere.is_empty()


def test_an_outbreak_that_was_hidden_is_compared_with_the_remaining_places():
    found = find_outbreaks(three_outbreaks(), PLACES, max_km=3).table
    assert found["expected"].to_list() == pytest.approx([290 / 6, 290 / 6, 60 / 4])


def test_grades_show_an_outbreak_that_cases_do_not():
    [best] = find_outbreaks(graded("ab"), PLACES, max_km=10).table.rows(named=True)
    assert (best["places"], best["alert"], best["graded"]) == (["a", "b"], True, True)
    assert (best["observed"], best["expected"]) == (130, pytest.approx(290 / 3))
    assert find_outbreaks(graded("ab"), PLACES, max_km=10, graded=False).table.is_empty()
    assert find_outbreaks(graded("abcdef"), PLACES, max_km=10).table.is_empty()


def test_a_place_that_always_has_more_signs_alerts_only_above_its_own_level():
    def alerts(days, more=0):
        signs = 40 + (pl.col("place") == "c") * (40 + more * (pl.col("date") == pl.max("date")))
        grades = {"grade_0": 500 - signs, "grade_1": signs, "grade_2": 0, "grade_3": 0}
        table = counts(days=days).with_columns(**grades, grade_4=0)
        return find_outbreaks(table, PLACES, max_km=10).table.filter("alert")

    assert all(alerts(days).is_empty() for days in (1, 7, 8, 14, 63))
    assert alerts(1, more=100).height == 1
    new = find_outbreaks(graded().filter(pl.col("date") < FIRST + timedelta(7)), PLACES, max_km=10)
    assert "Small outbreaks" in new.unanswered["question"]
    [(places, expected)] = alerts(63, more=60)["places", "expected"].rows()
    # Its 56 earlier days had 12/7 of the region's level, and a day at that level is added.
    assert (places, expected) == (["c"], pytest.approx(340 / 6 * (56 * 12 / 7 + 1) / 57))


def test_a_day_on_which_a_place_has_no_grades_is_scanned_by_its_cases():
    table = graded("ab").with_columns(pl.when(pl.col("place") != "f").then(pl.col("^grade_.$")))
    found = find_outbreaks(table.with_columns(counts("c")["cases"]), PLACES, max_km=10).table
    assert found["places", "graded"].rows() == [(["c"], False)]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (graded().drop("grade_0"), "need monitored and just grade_0"),
        (graded().with_columns(grade_5=0), "need monitored and just grade_0"),
        (graded().with_columns(grade_2=None), "grade_2 is empty"),
        (graded().with_columns(grade_1=-1), "grade_1 is '-1'"),
    ],
)
def test_faulty_grades_are_named(table, message):
    with pytest.raises(InputError, match=message):
        find_outbreaks(table, PLACES, max_km=10)


def test_counts_need_everybodys_home_and_stop_where_most_records_do():
    people = zip("abc", (10, 10, 12), strict=True)
    traces = (rows("glucose", [100] * 96 * days, step=15, person=name) for name, days in people)
    alarms = detect_illness(record_of(*traces))
    homes = pd.DataFrame({"person": list("abc"), "place": ["x", "x", "y"]})
    last = count_by_place(alarms, homes).tail(2)["place", "date", "monitored", "grade_0"]
    tenth = START.date() + timedelta(9)
    assert last.rows() == [("x", tenth, 2, 2), ("y", tenth, 1, 1)]
    with pytest.raises(InputError, match="no place for 'b' and 1 more"):
        count_by_place(alarms, homes[:1])


def test_as_of_hides_the_days_that_are_not_over_and_end_chooses_among_the_others():
    table = counts("ab")
    last = table["date"].max()

    def scanned(**when):
        return find_outbreaks(table, PLACES, max_km=10, **when).counts["date"].max()

    assert scanned(as_of=last) == scanned(end=f"{last}T12:00") == last
    assert scanned(as_of=f"{last}T12:00") == last - timedelta(1)
    assert scanned(as_of=last, end=last - timedelta(2)) == last - timedelta(2)
    assert scanned(as_of=last - timedelta(2), end=last) == last - timedelta(2)
    with pytest.raises(InputError, match="but the counts run from"):
        scanned(as_of=last + timedelta(30))
