import json
import os
import subprocess
import sys

import polars as pl
import pytest

from glycause.cli.output import print_table
from tests.records import record_of, rows, sensor_trace


@pytest.fixture
def file(tmp_path):
    sensor_trace([180.156] * 6 + [54.05] * 3, unit="mmol/L").write(tmp_path / "in.csv")
    return tmp_path / "in.csv"


def test_people_read_their_own_unit_and_programs_get_mg_dl(run, file):
    assert "7.7" in run("metrics", file)[1]
    assert "138" in run("metrics", file, "--unit", "mg/dL")[1]
    [row] = json.loads(run("metrics", file, "--json")[1])
    assert row["mean"] == pytest.approx(138.12, abs=0.01)
    assert row["above_180"] == 0


@pytest.mark.parametrize(
    ("name", "read"),
    [("o.csv", pl.read_csv), ("o.parquet", pl.read_parquet), ("o.json", pl.read_json)],
)
def test_a_table_is_written_as_its_name_says(run, file, tmp_path, name, read):
    assert run("episodes", file, "-o", tmp_path / name)[0] == 0
    assert read(tmp_path / name).select("kind", "minutes").rows() == [("low", 15)]


def test_no_answer_is_shown_without_spoiling_json(run, tmp_path):
    record_of(rows("bolus", [4])).write(tmp_path / "in.csv")
    status, out, err = run("metrics", tmp_path / "in.csv", "--json")
    assert (status, json.loads(out)) == (0, [])
    assert "no answer. There are no sensor readings." in err


@pytest.mark.parametrize(
    "content", [b"", b"\x00\xff\x01\xfe" * 99, b"a,b\n1,2\n", b"PK\x03\x04cut"]
)
def test_a_bad_file_gets_one_line_status_2_and_no_output(run, tmp_path, content):
    (tmp_path / "bad.csv").write_bytes(content)
    status, out, err = run("report", tmp_path / "bad.csv", "-o", tmp_path / "report.html")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("error: ")
    assert "bad.csv" in err
    assert [each.name for each in tmp_path.iterdir()] == ["bad.csv"]


def test_simulated_people_can_be_read_back(run, tmp_path):
    run("simulate", "--people", 2, "--days", 2, "-o", tmp_path / "s.parquet")
    table = json.loads(run("metrics", tmp_path / "s.parquet", "--json")[1])
    assert [row["days"] for row in table] == [2, 2]


def test_help_loads_nothing_heavy():
    script = "import sys, glycause.cli; print(*{'polars', 'numpy', 'altair'} & set(sys.modules))"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).strip() == b""


@pytest.mark.parametrize("command", ["metrics", "lows", "convert"])
def test_a_result_is_never_written_over_its_input(run, file, command, monkeypatch):
    before = file.read_bytes()
    monkeypatch.chdir(file.parent)
    status, _, errors = run(command, file, "-o", file.name)
    assert (status, file.read_bytes()) == (2, before)
    assert "one of the inputs" in errors


@pytest.mark.parametrize("command", ["metrics", "triage", "convert", "basal nights", "inspect"])
def test_nor_over_a_file_in_a_folder_of_inputs(run, file, command):
    (deeper := file.parent / "march").mkdir()
    before = (file := file.rename(deeper / file.name)).read_bytes()
    status, _, errors = run(*command.split(), deeper.parent, "-o", file)
    assert (status, file.read_bytes()) == (2, before)
    assert "one of the inputs" in errors


def test_a_report_can_be_written_again_beside_its_inputs(run, file):
    (page := file.with_name("report.html")).write_text("<html>last month's</html>")
    assert run("report", file.parent, "-o", page)[0] == 0
    assert "Glucose report" in page.read_text("utf-8")


@pytest.mark.parametrize("command", ["metrics", "triage", "settings", "convert"])
def test_a_command_names_the_file_that_it_wrote_unless_it_prints_json(run, file, command):
    target = file.with_name("out.csv")
    assert run(command, file, "-o", target)[1] == f"{target}\n"
    assert isinstance(json.loads(run(command, file, "-o", target, "--json")[1]), list)


def test_a_name_that_is_no_table_is_refused_before_the_work_starts(run):
    assert "must end in .csv" in run("lows", "absent.csv", "-o", "lows.xlsx")[2]


def test_a_piped_table_wraps_its_sentences_and_never_a_figure(capsys):
    figures = {f"column {n}": [1234.5] for n in range(20)}
    print_table(pl.DataFrame({"time": ["2026-03-01 04:00"], "text": ["some words " * 30]}))
    lines = capsys.readouterr().out.splitlines()
    assert 80 < max(map(len, lines)) <= 100
    assert lines[2].startswith("2026-03-01 04:00")
    print_table(pl.DataFrame(figures))
    assert capsys.readouterr().out.splitlines()[-1].split() == ["1234.5"] * 20


@pytest.mark.parametrize(
    "arguments",
    [
        "metrics in.csv --by other.csv",
        "illness in.csv --homes other.csv",
        "outbreaks other.csv in.csv --max-km 5",
        "lows evaluate in.csv --labels other.csv",
        "lows agreement other.csv",
    ],
)
def test_nor_over_any_other_file_that_a_command_reads(run, file, arguments, monkeypatch):
    monkeypatch.chdir(file.parent)
    (other := file.with_name("other.csv")).write_text("the only copy")
    status, _, errors = run(*arguments.split(), "-o", other)
    assert (status, other.read_text()) == (2, "the only copy")
    assert "one of the inputs" in errors


@pytest.mark.parametrize("command", ["forecast", "meals", "twin", "icu advise"])
def test_a_chart_is_written_only_under_the_name_of_a_picture(run, file, command):
    before = file.read_bytes()
    status, _, errors = run(*command.split(), file, "--chart", file)
    assert (status, file.read_bytes()) == (2, before)
    assert "must end in .svg or .png" in errors
