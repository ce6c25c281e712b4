import json
import re

import pytest

from glycause.simulate import Event, simulate_person
from tests.records import sensor_trace


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("person") / "ill.parquet"
    simulate_person(20, seed=2, events=[Event("infection", 16, 9)]).record.write(path)
    return path


def test_a_fall_towards_a_low_is_warned_of_in_words_and_in_the_chart(run, tmp_path):
    sensor_trace([130] * 30 + list(range(130, 80, -7))).write(falling := tmp_path / "a.csv")
    printed = run("forecast", falling, "--chart", tmp_path / "a.svg")[1]
    assert all(words in printed for words in ("MAY GO LOW", "treat a low"))
    assert "Warning of a low" in (tmp_path / "a.svg").read_text()
    assert "LOW" not in run("forecast", falling, "--as-of", "2026-03-02T02:00")[1]


def test_a_prediction_that_only_marks_a_risk_comes_with_the_mean(run, tmp_path):
    sensor_trace([130] * 30 + list(range(130, 80, -7))).write(falling := tmp_path / "a.csv")
    options = ("forecast", falling, "--horizons", "15,30,45,60")
    marked = [row for row in json.loads(run(*options, "--json")[1]) if row["predicted"] == 69]
    printed = run(*options)[1]
    assert re.search(rf" 69 +{marked[-1]['expected']:.0f} ", printed)
    assert "marks a risk" in printed
    assert "expected" not in run("forecast", falling, "--as-of", "2026-03-02T02:00")[1]


def test_a_forecast_is_printed_in_the_chosen_unit_and_given_to_programs_in_mg_dl(run, file):
    options = ("forecast", file, "--horizons", "15,90", "--unit", "mmol/L")
    forecasts = json.loads(run(*options, "--json")[1])
    assert [row["horizon"] for row in forecasts] == [15, 90]
    assert f"{forecasts[1]['upper'] / 18.0156:.1f}" in run(*options)[1]


@pytest.mark.parametrize("method", [(), ("--method", "paper", "--model", "armax")])
def test_a_replay_is_scored_beside_persistence(run, file, method):
    status, printed, _ = run("forecast", file, "--since", "2026-01-20", *method)
    assert status == 0
    assert all(word in printed for word in ("persistence", "zone A", "90% interval"))


def test_an_alarm_comes_with_its_evidence_and_what_to_do(run, file):
    printed = run("illness", file)[1]
    assert all(words in printed for words in ("ongoing", "Over 24 hours", "ketones", "sick-day"))
    assert "builds up over days" in printed


def test_days_without_an_alarm_are_counted_and_drawn(run, tmp_path):
    sensor_trace([130, 140] * 144 * 9).write(quiet := tmp_path / "a.csv")
    printed = run("illness", quiet, "--chart", tmp_path / "a.svg")[1]
    assert "Alarms: none. Days that could be judged: 3." in printed
    assert "usual range" in (tmp_path / "a.svg").read_text()


def test_no_alarm_is_not_called_well_and_no_answer_is_not_called_no_alarm(run, file):
    quiet = run("illness", file, "--as-of", "2026-01-18")[1]
    assert "does not rule out illness" in quiet
    assert "well" not in quiet
    early = run("illness", file, "--as-of", "2026-01-07")[1]
    assert "no answer" in early
    assert "No alarm" not in early
    assert "none" not in early


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("forecast --horizons soon", "must be minutes"),
        ("forecast --horizons 600", "from 5 to 120"),
        ("forecast --model arma", "needs --method paper"),
        ("forecast --method paper --warn-at 0.2", "no warnings"),
        ("forecast --since yesterday", "not a date"),
        ("illness --false-alarms 100", "from 0.5 to 24"),
        ("illness --method paper --false-alarms 2", "--threshold"),
    ],
)
def test_bad_options_are_named(run, file, arguments, message):
    status, _, errors = run(*arguments.split(), file)
    assert (status, message in errors) == (2, True)
