"""What every public analysis promises. A new one is tested here as soon as it is public."""

import inspect
import pickle
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import cache, partial
from typing import get_type_hints

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import glycause as gc
from glycause.analyses.icu.network import built_in
from glycause.analyses.lows import shape
from glycause.charts import CHARTS
from glycause.charts.style import as_svg
from glycause.engines import dbn
from glycause.record import Result
from glycause.simulate import Event, simulate_children, simulate_person
from glycause.simulate.region import draw_region, simulate_counts
from glycause.simulate.ward import simulate_ward
from glycause.studies.icu.yale import Yale
from glycause.weights import save_weights
from tests.records import record_of, rows


def arguments(name):
    return inspect.signature(getattr(gc, name)).parameters


def is_analysis(name):
    if not inspect.isfunction(function := getattr(gc, name)) or "record" not in arguments(name):
        return False
    return issubclass(get_type_hints(function)["return"], Result)


ANALYSES = [name for name in gc.__all__ if is_analysis(name)]


MODELS = {
    "advise_infusion": lambda: (built_in(), dbn.save),
    "explain_lows": lambda: (shape.shape_model(), partial(save_weights, features=shape.FEATURES)),
}
"""Each shipped model, and what saves it."""


def taking(*options):
    return [name for name in ANALYSES if set(options) <= set(arguments(name))]


@cache
def at_home():
    return simulate_person(16, seed=3, habits="careless", watch=False).record


@cache
def over_weeks():
    """With an infection, and a fifth more long-acting insulin from half way."""
    infection = Event("infection", day=26, days=4)
    record = simulate_person(40, seed=2, therapy="injections", events=[infection]).record
    raised = (pl.col("signal") == "long_acting") & (pl.col("time") > middle(record))
    value = pl.when(raised).then(1.2 * pl.col("value")).otherwise("value")
    return replace(record, table=record.table.with_columns(value=value))


@cache
def on_a_ward():
    return simulate_children(100).record


@cache
def in_intensive_care():
    return simulate_ward(Yale(), patients=2, hours=12).record


@cache
def one_child():
    return simulate_children(1, nights=4, seed=3).record


def data_for(name):
    others = {
        **dict.fromkeys(("detect_illness", "find_changes", "find_patterns"), over_weeks),
        "advise_basal": one_child,
        "find_nights": over_weeks,
        "mine_basal_patterns": on_a_ward,
        "advise_infusion": in_intensive_care,
    }
    return others.get(name, at_home)()


def middle(record):
    first, last = record.observed.select(first=pl.min("time"), last=pl.max("time")).row(0)
    return (first + (last - first) / 2).replace(second=0, microsecond=0)


def call(name, data, **options):
    if name == "what_if":
        options["changed"] = gc.change_doses(data, bolus=0.8)
    if name == "advise_basal":
        options["history"] = on_a_ward()
    if name == "compare_periods":
        options |= {"change": middle(at_home()).date(), "days": 7}
    return getattr(gc, name)(data, **options)


@cache
def usual(name):
    return call(name, data_for(name))


@pytest.mark.parametrize("name", ANALYSES)
def test_files_and_frames_give_what_their_record_gives(name, tmp_path):
    data_for(name).write(path := tmp_path / "all.parquet")
    frame = pl.read_parquet(path)
    for data in (str(path), [frame], frame.to_pandas()):
        assert_frame_equal(call(name, data).table, usual(name).table)


@pytest.mark.parametrize("name", ANALYSES)
def test_every_table_goes_to_pandas_and_to_csv(name):
    frames = [each for each in vars(usual(name)).values() if isinstance(each, pl.DataFrame)]
    assert usual(name).table.height
    for frame in frames:
        assert frame.to_pandas().shape == frame.shape
        assert pl.read_csv(frame.write_csv().encode(), infer_schema=False).shape == frame.shape


@pytest.mark.parametrize("name", ANALYSES)
def test_a_result_is_drawn_and_shown(name):
    assert "<text" in as_svg(gc.chart(usual(name)))
    assert f">{usual(name).table.columns[-1]}</th>" in usual(name)._repr_html_()


@pytest.mark.parametrize("name", ANALYSES)
@pytest.mark.parametrize("last_day", ["2026-03-02", "2026-03-01"], ids=["one row", "no rows"])
def test_too_little_data_is_unanswered_with_a_reason(name, last_day):
    result = call(name, record_of(rows("steps", [10])).between(end=last_day))
    assert result.table.schema == usual(name).table.schema
    assert result.unanswered.columns == ["person", "question", "reason"]
    assert result.unanswered["reason"].str.len_chars().min() > 10
    with suppress(gc.InputError):
        as_svg(gc.chart(result))


@pytest.mark.parametrize("name", ANALYSES)
def test_an_analysis_is_documented_and_can_be_sent_to_a_worker(name):
    function = getattr(gc, name)
    assert inspect.getdoc(function) == inspect.getdoc(function.__wrapped__) is not None
    assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize("name", taking("as_of"))
def test_as_of_hides_everything_later(name):
    record = data_for(name)
    now = middle(record) + (record.observed["time"].max() - middle(record)) / 2
    whole, cut = (call(name, each, as_of=now) for each in (record, record.between(end=now)))
    assert whole.table.height
    assert_frame_equal(whole.table, cut.table)


def test_an_analysis_can_be_held_to_a_period_or_a_moment():
    others = set(ANALYSES).difference(taking("start", "end"), taking("as_of"))
    assert others == {"compare_periods", "mine_basal_patterns", "what_if"}


@pytest.mark.parametrize("name", taking("start", "end"))
def test_start_and_end_choose_the_period_that_is_answered_for(name):
    record = data_for(name)
    start = middle(record) - timedelta(days=3, hours=5)
    end = start + timedelta(days=9)
    table, whole = call(name, record, start=start, end=end).table, usual(name).table
    assert not (table.equals(whole) and call(name, record, end=start).table.equals(whole))
    for when in {"start", "time"}.intersection(whole.columns):
        assert table[when].equals(whole.filter(pl.col(when).is_between(start, end))[when])
    for day in {"date", "night"}.intersection(whole.columns):
        assert_frame_equal(table, whole.filter(pl.col(day).is_between(start.date(), end.date())))
    later = call(name, record, start="2030-01-01")
    assert later.table.is_empty()
    with pytest.raises(gc.InputError, match="after its end"):
        call(name, record, start=end, end=start)


@pytest.mark.parametrize("name", taking("model"))
def test_a_model_is_its_file_or_itself(name, tmp_path):
    model, save = MODELS[name]()
    save(model, tmp_path / "model")
    for given in (model, tmp_path / "model"):
        assert_frame_equal(call(name, data_for(name), model=given).table, usual(name).table)


def test_outbreaks_take_files_too(tmp_path):
    region = draw_region(2000)
    tables = {"counts": simulate_counts(region, 30), "places": region.places}
    for name, table in tables.items():
        table.write_csv(tmp_path / f"{name}.csv")
    files = {name: tmp_path / f"{name}.csv" for name in tables}
    read, given = (gc.find_outbreaks(**each, max_km=20, replicates=9) for each in (files, tables))
    assert_frame_equal(read.table, given.table)
    assert pl.read_csv(read.table.write_csv().encode()).height == given.table.height > 0


def test_each_name_in_the_registry_of_charts_is_one_class():
    def kinds(base):
        return [kind for child in base.__subclasses__() for kind in (child, *kinds(child))]

    names = Counter(kind.__name__ for kind in kinds(Result))
    assert max(names.values()) == 1
    assert set(CHARTS) - set(names) == {"Discovery"}
