import re
import socket
from datetime import datetime

import polars as pl
import pytest

import glycause as gc
from glycause.app import server
from glycause.app.explain import downloads
from glycause.app.explain.downloads import TABLES
from glycause.app.explain.files import File, GivenOptions, read_files
from glycause.app.explain.uploads import MOST_HELD, Choices, Upload, Uploads
from glycause.record import Result
from glycause.report import Subject
from tests.app.exports import PHOTO, PUMP, clinic, export
from tests.records import sensor_trace


def upload(client, *files, **to):
    sent = [("files", (each["name"], each["buffer"])) for each in files]
    answer = client.post("/uploads", files=sent, params=to).json()
    return answer["upload"] if answer else to["upload"]


def table(client, key, name):
    return pl.read_csv(client.get(f"/uploads/{key}/{name}.csv").content)


def test_dates_without_readings_keep_the_controls_so_that_they_can_be_put_right(client):
    html = client.get(f"/uploads/{upload(client, export())}", params={"start": "2030-01-01"}).text
    assert "no readings on the chosen days" in html
    assert 'name="start"' in html


def test_a_clinic_is_listed_before_its_causes_and_keeps_those_that_have_come(client):
    view = f"/uploads/{upload(client, clinic())}"
    assert re.findall(r'data-cause-of="(\w+)"', client.get(view).text) == ["anna", "ben"]
    cause = client.get(f"{view}/cause", params={"person": "anna"}).text
    assert re.findall(r'data-cause-of="(\w+)"', html := client.get(view).text) == ["ben"]
    assert f"<span>{cause}</span>" in html


def test_tables_are_in_the_unit_on_the_screen_and_name_it(client):
    key = upload(client, export(header="time,glucose (mmol/L)", levels=(2.3, 7.1)), PUMP)
    data = table(client, key, "data")
    assert set(data["glucose (mmol/L)"].drop_nulls()) == {2.3, 7.1}
    assert data["bolus (U)"].sum() == 4
    assert set(table(client, key, "lows")["nadir (mmol/L)"]) == {2.3}
    assert set(table(client, key, "episodes")["extreme (mmol/L)"]) == {2.3}
    assert table(client, key, "metrics")["median (mmol/L)"].item() == 7.1
    assert {"size (mmol/L)", "size (probability)"} <= set(table(client, key, "causes").columns)


@pytest.mark.parametrize("name", TABLES)
def test_no_table_of_a_mmol_file_has_a_column_left_in_mg_dl(client, name):
    key = upload(client, export(header="time,glucose (mmol/L)", levels=(22.1, 7.1)))
    numbers = table(client, key, name).select(pl.selectors.float())
    assert [
        each.name for each in numbers if (each > 100).any() and "minutes" not in each.name
    ] == []


@pytest.mark.parametrize("name", ["data.csv", "record.parquet"])
def test_downloaded_data_can_be_read_again(client, tmp_path, name):
    key = upload(client, export(header="time,glucose (mmol/L)", levels=(2.3, 7.1)), PUMP)
    (tmp_path / name).write_bytes(client.get(f"/uploads/{key}/{name}").content)
    record = gc.read(tmp_path / name)
    assert record.unit.number(record.track("glucose").value.min()) == "2.3"
    assert [len(record.track(each)) for each in ("glucose", "bolus", "carbs")] == [288, 1, 1]


def test_a_mark_travels_with_the_downloaded_record(client):
    key = upload(client, export())
    client.post(f"/uploads/{key}/lows/2026-04-04T03:00:00", data={"cause": "artefact"})
    record = gc.read(pl.read_parquet(client.get(f"/uploads/{key}/record.parquet").content))
    assert (gc.explain_lows(record).table["basis"] == "user").to_list() == [False, True, False]


def test_whose_the_files_are_is_asked_again_when_another_comes(client):
    key = upload(client, export("anna.csv"), export("bob.csv", month=5))
    client.post(f"/uploads/{key}/answers", data={"same_person": "true"})
    assert "6 lows" in client.get(f"/uploads/{key}").text
    upload(client, export("cy.csv", month=6), upload=key)
    assert "Whose are these files?" in client.get(f"/uploads/{key}").text


def test_another_period_or_a_marked_low_keeps_the_record_that_the_twin_was_fitted_to():
    held = Upload()
    held.add([File("a.csv", export()["buffer"])])
    whole = held.subject(Choices(unit="mmol/L")).whole
    held.mark(None, lambda marks: marks.with_cause(datetime(2026, 4, 4, 3), "artefact"))
    assert held.subject(Choices(unit="mmol/L", end="2026-04-04")).whole is whole


def test_what_if_says_why_there_is_no_answer(client):
    html = client.get(f"/uploads/{upload(client, export())}/what-if?day=2026-04-04").text
    assert "No answer. No insulin is logged" in html


def test_the_library_opens_only_with_the_token(client, app, library):
    key = upload(client, export())
    assert client.post(f"/uploads/{key}/keep", data={"name": "Anna"}).status_code == 422
    assert not library.folder.exists()
    token = {"token": app.state.token}
    code = client.post(f"/uploads/{key}/keep", data={"name": "Anna"}, headers=token).json()["kept"]
    assert "Anna" in client.get("/library", headers=token).text
    assert "Anna" not in client.get("/library").text
    for action in ("open", "delete"):
        assert client.post(f"/library/{code}/{action}").status_code == 422


def test_the_ticket_that_a_browser_is_started_with_gives_the_token_only_once(client, app):
    ticket = {"ticket": app.state.ticket}
    answers = [client.post("/library/token", params=ticket).json() for _ in range(2)]
    assert answers == [app.state.token, None]


def test_somebody_elses_file_is_not_added_to_a_kept_record(client, app, library):
    client.headers["token"] = app.state.token
    key = upload(client, export())
    key = client.post(f"/uploads/{key}/keep", data={"name": "Anna"}).json()["upload"]
    upload(client, export("bob.csv", levels=(200, 290)), upload=key)
    assert client.post(f"/uploads/{key}/add").status_code == 422
    client.post(f"/uploads/{key}/answers", data={"same_person": "false"})
    assert client.post(f"/uploads/{key}/add").status_code == 422
    [kept] = library
    assert gc.read(kept.record).track("glucose").value.max() == 126


def test_reading_leaves_nothing_on_disk_whatever_a_files_name(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "scratch"))
    files = {"a": File("../../../a.csv", export()["buffer"]), "b": File("b", PHOTO["buffer"])}
    reading = read_files(files, GivenOptions())
    assert (reading.record.table.height, list(reading.passed_over)) == (288, ["b"])
    assert list(tmp_path.rglob("*")) == [tmp_path / "scratch"]


def test_only_the_uploads_that_were_used_last_are_held():
    uploads = Uploads()
    first, second, *_ = (uploads.hold(Upload()) for _ in range(MOST_HELD))
    uploads.get(first.key)
    uploads.hold(Upload())
    assert (uploads.get(first.key), uploads.get(second.key)) == (first, None)


def test_the_usual_port_is_taken_if_it_is_free_and_any_other_if_not(monkeypatch):
    with socket.create_server((server.LOOPBACK, 0)) as taken:
        usual = taken.getsockname()[1]
        monkeypatch.setattr(server, "USUAL_PORT", usual)
        with server._listen(None) as other:
            assert other.getsockname()[1] != usual
    with server._listen(None) as listener:
        assert listener.getsockname()[1] == usual


def test_each_effect_is_downloaded_under_its_own_unit(monkeypatch):
    found = pl.DataFrame({"effect": ["glucose", "low", "insulin_need"], "size": [18.0, 0.1, 0.2]})
    monkeypatch.setattr(downloads, "find_causes", lambda *_, **__: Result(table=found))
    assert TABLES["causes"](Subject.of(sensor_trace([100] * 9))).drop("effect").to_dict(
        as_series=False
    ) == {
        "size (mg/dL)": [18, None, None],
        "size (probability)": [None, 0.1, None],
        "size (share of usual insulin)": [None, None, 0.2],
    }


@pytest.mark.parametrize("explain", [gc.explain_highs, gc.explain_lows])
def test_a_period_in_the_app_has_the_causes_of_the_whole_file(explain, tmp_path):
    path = tmp_path / "record.parquet"
    gc.simulate.simulate_person(21, seed=3, habits="real").record.write(path)
    whole = explain(path).table
    within = whole.filter(pl.col("start").dt.day().is_between(10, 18))
    held = Upload()
    held.add([File(path.name, path.read_bytes())])
    subject = held.subject(Choices(start="2026-01-10", end="2026-01-18"))
    shown = subject.highs if explain is gc.explain_highs else subject.lows
    assert 0 < within.height < whole.height
    assert shown.table.equals(within)
