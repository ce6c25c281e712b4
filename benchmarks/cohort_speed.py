"""Cohorts larger than memory: full runs of two commands, and a projection for each analysis."""

import pickle
import re
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from loky import ProcessPoolExecutor

import glycause as gc
from benchmarks.harness import print_table
from glycause.cli.settings import _meals
from glycause.record import cohort
from glycause.simulate import simulate_cohort

PER_FILE, PEOPLE = 25, 10_000
ANALYSES = (
    *("summarize", "summarize_periods", "find_episodes", "find_changes", "find_nights"),
    *("advise_basal", "forecast_glucose", "detect_illness", "triage", "compare_periods"),
    *("explain_highs", "explain_lows", "find_patterns", "find_causes", "review_meals"),
    *("review_settings", "fit_twin", "validate_twin", "meals"),
)


def write_people(folder: Path, first: int, stop: int) -> None:
    for number in range(first // PER_FILE, stop // PER_FILE):
        table = simulate_cohort(PER_FILE, 90, seed=1000 + number, watch=False).table.drop("instant")
        table.with_columns(person=f"{number:03}-" + table["person"]).write_parquet(
            folder / f"{number}.parquet"
        )


def measure(*arguments: object) -> tuple[float, float]:
    """Seconds, and the most gigabytes that the command and its workers held together."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen(
        [sys.executable, "-m", "glycause", *map(str, arguments)], stderr=subprocess.DEVNULL
    ) as command:
        while command.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(
                    peak,
                    sum(p.memory_info().rss for p in (command, *command.children(recursive=True))),
                )
            time.sleep(0.1)
    assert command.returncode == 0
    return time.perf_counter() - start, peak / 1e9


def one_worker(name: str, folder: Path) -> tuple[float, float, float]:
    """After two full batches: the peak in bytes, and a person's seconds and result bytes."""
    command = partial(_meals, start=None, end=None, drawn=False)
    analysis = command if name == "meals" else getattr(gc, name)
    rows = cohort._pace_of(analysis).batch_rows
    for batch in cohort._batches(folder, cohort.BATCH_PEOPLE, rows, None)[:2]:
        start = time.process_time()
        size = len(pickle.dumps(analysis(batch.load(*batch.names))))
        spent, people = time.process_time() - start, len(batch.names)
    # getrusage would give the peak of the parent, if that is higher.
    peak = re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[0]
    return 1024 * int(peak), spent / people, size / people


def project(folder: Path) -> None:
    """The main process counts as one more worker, and holds everybody's results."""
    rows = []
    for name in ANALYSES:
        with ProcessPoolExecutor(1, env={"POLARS_MAX_THREADS": "1"}) as fresh:
            peak, spent, size = fresh.submit(one_worker, name, folder).result()
        total = (cohort.MOST_WORKERS + 1) * peak + PEOPLE * size
        rows.append((name, peak / 1e9, PEOPLE * size / 1e9, total / 1e9, PEOPLE * spent / 60))
    header = ("Analysis", "A worker, GB", "Results, GB", "All, GB", "CPU minutes")
    print_table(f"Projected to {PEOPLE:,} people", header, rows)


def main(scratch: Path) -> None:
    folder, rows = scratch / "cohort", []
    folder.mkdir()
    for written, people in ((0, 1000), (1000, PEOPLE)):
        write_people(folder, written, people)
        times, peaks = zip(
            *(
                measure(name, folder, "-o", scratch / "out.parquet")
                for name in ("metrics", "illness")
            ),
            strict=True,
        )
        rows.append((f"{people:,}", *times, sum(times), max(peaks)))
    print_table(
        "People × 90 days",
        ("People", "`metrics`, s", "`illness`, s", "All, s", "Peak GB"),
        rows,
    )
    project(folder)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
