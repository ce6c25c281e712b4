import os
import signal
from functools import partial

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import glycause as gc
from glycause.record import cohort as mapping
from glycause.simulate import simulate_cohort


@pytest.fixture(scope="module")
def cohort():
    return simulate_cohort(6, 3, watch=False)


@pytest.fixture(autouse=True)
def full_batches(monkeypatch):
    """So few people would otherwise get a batch each, and none would be joined or halved."""
    monkeypatch.setattr(mapping, "FEWEST_BATCHES", 1)


def write_partitions(table, folder, by):
    """Hive folders as Spark and PyArrow write them, with the key left out of the files."""
    for (key,), part in table.group_by(by.alias("key")):
        name = by.meta.output_name()
        (folder / f"{name}={key}").mkdir()
        part.drop("person" if name == "person" else []).write_parquet(
            folder / f"{name}={key}/0.parquet"
        )
    (folder / "_SUCCESS").touch()
    return folder


def test_batches_give_the_same_result_as_one_call(cohort):
    whole, batched = (
        gc.find_episodes(cohort),
        gc.map_cohort(gc.find_episodes, cohort, batch_people=4),
    )
    assert_frame_equal(batched.table, whole.table)
    assert_frame_equal(batched.counts, whole.counts)


@pytest.mark.parametrize("by", [pl.col("person"), pl.col("time").dt.day().alias("day")])
def test_parquet_split_by_person_or_by_day_gives_the_same_result(cohort, tmp_path, by):
    streamed = gc.map_cohort(
        gc.summarize, write_partitions(cohort.table, tmp_path, by), batch_people=4
    )
    assert_frame_equal(streamed.table, gc.summarize(cohort).table)


def test_one_persons_bad_data_is_reported_and_stops_nobody_else(cohort, tmp_path):
    wrong = pl.when(person="virtual-3").then(pl.lit("sugar")).otherwise("signal")
    cohort.table.with_columns(signal=wrong).write_parquet(tmp_path / "all.parquet")
    result = gc.map_cohort(gc.summarize, tmp_path)
    assert result.table.height == 5
    [(person, _, reason)] = result.unanswered.rows()
    assert person == "virtual-3"
    assert "'sugar' is not a signal" in reason


def test_a_mistake_that_stops_everybody_is_an_error(cohort):
    with pytest.raises(gc.InputError, match="'soon' is not a date"):
        gc.map_cohort(partial(gc.summarize, start="soon"), cohort)


def test_a_damaged_partition_is_named(cohort, tmp_path):
    cohort.write(tmp_path / "a.parquet")
    (tmp_path / "b.parquet").write_bytes((tmp_path / "a.parquet").read_bytes()[:999])
    with pytest.raises(gc.InputError, match=r"b\.parquet: this is not a whole tidy table"):
        gc.map_cohort(gc.summarize, tmp_path)


def processes(cohort, mark=lambda analysis: analysis, **options):
    def where(record, process):
        return gc.record.Result(table=record.people.select("person", process=process()))

    analysis = partial(mark(where), process=os.getpid)
    table = gc.map_cohort(analysis, cohort, batch_people=1, **options).table
    assert table["person"].equals(cohort.people["person"])
    return set(table["process"])


def test_only_work_that_repays_it_moves_to_other_processes(cohort, monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    assert processes(cohort) == {os.getpid()}
    monkeypatch.setattr(mapping, "_WITH_TWINS", mapping._WITH_TWINS._replace(rows_per_worker=1000))
    assert os.getpid() not in processes(cohort)
    assert processes(cohort, mapping.quick) == processes(cohort, workers=1) == {os.getpid()}


@pytest.mark.parametrize(("asked", "used"), [(None, 4), (12, 12)])
def test_many_cores_get_four_workers_unless_more_are_asked_for(cohort, monkeypatch, asked, used):
    pools = []
    monkeypatch.setattr("loky.cpu_count", lambda: 64)
    monkeypatch.setattr(mapping, "_pool", pools.append)
    monkeypatch.setattr(mapping, "_WITH_TWINS", mapping._WITH_TWINS._replace(rows_per_worker=1))
    processes(cohort, workers=asked)
    assert pools == [used]


def test_public_functions_and_exports_can_be_sent_to_workers(cohort, tmp_path):
    cohort.write(tmp_path / "all.csv")
    apart = gc.map_cohort(partial(gc.summarize, end="2026-01-06"), tmp_path / "all.csv", workers=2)
    assert_frame_equal(apart.table, gc.summarize(cohort, end="2026-01-06").table)


@pytest.fixture
def scheduler():
    from distributed import LocalCluster

    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster:
        yield cluster.scheduler_address


@pytest.mark.services
@pytest.mark.parametrize("command", ["metrics", "episodes"])
def test_a_cluster_gives_the_local_result(cohort, tmp_path, scheduler, run, command):
    folder = write_partitions(cohort.table, tmp_path, pl.col("person"))
    status, remote, _ = run(command, folder, "--json", "--scheduler", scheduler)
    assert status == 0
    assert "virtual-6" in remote
    assert remote == run(command, folder, "--json")[1]


@pytest.mark.services
def test_a_killed_worker_changes_nothing(cohort, tmp_path, scheduler):
    from glycause.cli.cohorts import cluster

    killed = tmp_path / "killed"

    def summarize_or_die(record):
        if record.person == "virtual-4" and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return gc.summarize(record)

    with cluster(scheduler) as executor:
        result = gc.map_cohort(summarize_or_die, cohort, executor=executor, batch_people=1)
    assert killed.exists()
    assert_frame_equal(result.table, gc.summarize(cohort).table)
