"""A folder gives the same results whether it is streamed or read at once."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import glycause as gc
from glycause.cli.cohorts import open_cohort
from glycause.cli.options import Inputs
from glycause.record.partitions import Partitions
from tests.records import rows


def write(table, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    table.write_parquet(path)


@pytest.fixture
def readings():
    """A minute apart, so that those on either side of a split could pass for copies."""
    table = rows("glucose", [100.0 + at % 7 for at in range(60)])
    return table.with_columns(pl.col("time").first() + pl.duration(minutes=pl.int_range(60)))


def test_a_streamed_folder_gives_the_record_that_read_does(readings, tmp_path):
    folder, people = tmp_path / "study", tmp_path / "people.csv"
    for name in ("007", "a%20b"):
        for number, half in enumerate(readings.drop("person").iter_slices(30)):
            write(half, folder / f"person={name}/{number}.parquet")
    write(readings, folder / ".trash/0.parquet")
    (folder / "_SUCCESS").touch()
    readings.write_parquet(folder / "_common_metadata")
    people.write_text("Person;Weight_kg;Therapy;Name\n007;61,5;Pump;Anna\n")
    inputs = Inputs([folder], people=people, therapy="injections", timezone="Asia/Tokyo")
    streamed, whole = open_cohort(inputs, None), inputs.read()
    assert isinstance(streamed, Partitions)
    assert whole.table.height == 120
    assert_frame_equal(streamed.only("007", "a b").table, whole.table)
    assert_frame_equal(streamed.only("007", "a b").people, whole.people)
    assert_frame_equal(gc.map_cohort(gc.summarize, streamed).table, gc.summarize(whole).table)


def test_a_folder_of_other_parquet_tables_is_read(readings, tmp_path):
    write(readings.select("time", id="person", gl="value"), tmp_path / "0.parquet")
    assert open_cohort(Inputs([tmp_path]), None).table.height == 60


def test_a_folder_in_mmol_follows_the_option(readings, tmp_path):
    write(readings.with_columns(value=5.0), tmp_path / "0.parquet")
    record = open_cohort(Inputs([tmp_path], input_unit="mmol/L"), None)
    assert record.table["value"][0] == pytest.approx(90.08, abs=0.01)


@pytest.mark.parametrize(("people", "heading"), [("a", "report</h1>"), ("ab", "2 people</h1>")])
def test_a_report_streams_a_folder_and_one_person_needs_no_overview(
    readings, tmp_path, monkeypatch, people, heading
):
    for name in people:
        write(readings.with_columns(person=pl.lit(name)), tmp_path / f"cohort/{name}.parquet")
    monkeypatch.delattr("glycause.readers.read")
    assert heading in gc.write_report(tmp_path / "cohort", tmp_path / "r.html").read_text("utf-8")
