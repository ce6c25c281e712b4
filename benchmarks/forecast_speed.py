"""ARMA beside statsforecast, and the time that forecasts take."""

from datetime import timedelta
from importlib.util import find_spec

import numpy as np

from benchmarks.harness import print_table, public_data, seconds
from glycause import forecast_glucose, read
from glycause.analyses.forecast import advance
from glycause.engines import arma
from glycause.simulate import simulate_person

PAPER_POINTS = 8495


def beside_statsforecast() -> None:
    if not find_spec("statsforecast"):
        print("Skipped the comparison: statsforecast is not installed.")
        return
    from statsforecast.models import ARIMA

    def ours(series):
        return arma.fit(series, 3, 2).one_step(series)

    def theirs(series):
        return ARIMA(order=(3, 0, 2)).fit(series).predict_in_sample()["fitted"]

    rows = []
    for code in (2309, 2310, 2313, 2320):
        file = public_data("free-living/t1d-uom") / "Glucose Data" / f"UoMGlucose{code}.csv"
        series = read(file).track("glucose").value[:PAPER_POINTS]
        own, peer = (1000 * seconds(lambda f=f, s=series: f(s)) for f in (ours, theirs))
        errors = (np.sqrt(np.mean((series - f(series))[10:] ** 2)) for f in (ours, theirs))
        rows.append((code, own, peer, f"{peer / own:.0f}×", *errors))
    header = ("T1D-UOM", "glycause, ms", "statsforecast, ms", "Faster", "Our RMSE", "Its RMSE")
    print_table(f"ARMA(3,2): fit and one-step replay of {PAPER_POINTS:,} readings", header, rows)


def forecasts() -> None:
    rows = []
    for days in (9, 90, 900):
        record = simulate_person(days).record
        last = record.table["time"][-1]
        states = advance({}, record.between(end=last - timedelta(minutes=5))).states
        work = (
            lambda r=record: forecast_glucose(r),
            lambda r=record: forecast_glucose(r, since="1900-01-01"),
            lambda s=states, new=record.between(last): advance(s, new),  # noqa: B008
        )
        size = len(states[record.person]) // 1000
        rows.append((days, *(round(1000 * seconds(each, 2)) for each in work), size))
    header = ("History of history", "Last reading, ms", "Replay, ms", "One step, ms", "State, kB")
    print_table("Forecasts for one person", header, rows)


if __name__ == "__main__":
    beside_statsforecast()
    forecasts()
