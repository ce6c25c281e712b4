"""What every benchmark shares: the public data, a stopwatch and a Markdown table."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path

DATA = Path(os.environ.get("GLYCAUSE_DATA", Path(__file__).parents[2] / "shared" / "data"))
FREE_LIVING = {
    "T1D-UOM": "t1d-uom",
    "AZT1D": "azt1d",
    "HUPA-UCM": "hupa-ucm",
    "Shanghai": "shanghai",
    "BrisT1D": "brist1d",
    "Dutch adolescents": "nl-adolescents/data-csv/Abbott.csv",
}
"""Real people's everyday records, under `free-living` in the public data."""


def public_data(name: str) -> Path:
    """A public data set. Without it, the benchmark says so and ends."""
    if not (DATA / name).exists():
        print(f"Skipped: {name} is not here. Set GLYCAUSE_DATA to the folder of public data sets.")
        sys.exit(0)
    return DATA / name


def seconds(work: Callable[[], object], repeats: int = 3, clock=time.process_time) -> float:
    """The least CPU time of several runs, so that with two or more, compiling is left out."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n")
    for row in chain([header, ["---"] * len(header)], rows):
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
