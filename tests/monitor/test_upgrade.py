"""`released/` holds the settings of version 0.1.0, and a dump of a database that it wrote.

Its three alerts were sent, and the first two acknowledged. Then the second doubled, late counts
dissolved the third, and two updates were left waiting for the mail server.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from alembic import command
from sqlalchemy import MetaData, select

from glycause import InputError
from glycause.analyses.illness.signs import PUMP
from glycause.analyses.illness.state import LAYOUTS, STATE, from_bytes
from glycause.monitor import Store, run, scoring
from glycause.monitor.credentials import as_header
from glycause.monitor.installation import install
from glycause.monitor.settings import Settings
from tests.monitor.parts import Monitor, banners, client_of, day, entry, log_in

RELEASED = Path(__file__).with_name("released")


def contents(connection, tables):
    return {
        name: connection.execute(select(table).order_by(*table.primary_key)).all()
        for name, table in tables.tables.items()
        if name != "alembic_version"
    }


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.services)])
def released(request, tmp_path, monkeypatch):
    """The settings file, the tables as they were, and their rows."""
    config, settings = tmp_path / "monitor.toml", (RELEASED / "monitor.toml").read_text("utf-8")
    config.write_text(settings, "utf-8")
    with closing(sqlite3.connect(tmp_path / "monitor.db")) as connection:
        connection.executescript((RELEASED / "monitor.sql").read_text("utf-8"))
    tables = MetaData()
    with Store(Settings.load(config)) as store, store.reading() as connection:
        tables.reflect(connection)
        rows = contents(connection, tables)
    if request.param == "postgresql":
        url, upgrade = request.getfixturevalue("postgres").new_database(), command.upgrade
        config.write_text(settings.replace("sqlite:///monitor.db", url), "utf-8")
        with Store(Settings.load(config)) as store, monkeypatch.context() as patch:
            patch.setattr(command, "upgrade", lambda alembic, _: upgrade(alembic, "1"))
            store.migrate()
            with store.writing() as connection:
                (tables := MetaData()).reflect(connection)
                for table in tables.sorted_tables:
                    for row in rows.get(table.name, ()):
                        connection.execute(table.insert(), row._asdict())
                connection.exec_driver_sql("SELECT setval('outbox_id_seq', max(id)) FROM outbox")
    return config, tables, rows


def test_every_row_and_setting_is_kept(released):
    config, tables, rows = released
    settings = config.read_bytes()
    with pytest.raises(InputError, match="monitor init"):
        Store.open(config)
    assert install(config) is None
    with Store.open(config) as store, store.reading() as connection:
        assert contents(connection, tables) == rows
    assert [name for name in rows if not rows[name]] == ["uncounted"]
    assert config.read_bytes() == settings
    assert (store.settings.region.name, store.settings.store.keep_readings_days) == ("Østlandet", 8)


def test_the_monitor_goes_on_where_it_stopped(released, mail, site):
    install(config := released[0])
    monitor = Monitor(config, "password-of-the-test")
    monitor.set(sms=[site.sms_url], email=[mail.url])
    with monitor.store, client_of(monitor) as client:
        told = sorted(banners(log_in(client, monitor)))
        assert told[0].startswith("Alert 1, near a: ongoing")
        assert "Acknowledged by admin, 26 Mar 2026 09:20 CET. Sent to 1 SMS recipient" in told[0]
        assert "doubled" in told[1]
        assert told[1].endswith("1 message still to be sent. Acknowledge")
        assert told[2].startswith("Alert 3, near d: withdrawn")
        assert run(monitor.store, as_of=day(24)).unsent == 0
        phone = {"api-secret": as_header("secret-of-the-test")}
        assert client.post("/api/v1/entries", json=entry(), headers=phone).status_code == 200
    assert [message["Subject"] for message in mail.messages] == [
        "Update on outbreak alert 1, near a (Østlandet): high severity",
        "Update on outbreak alert 2, near b (Østlandet): very high severity",
        "Outbreak alert 3, near d (Østlandet): withdrawn",
    ]
    assert len(site.texts) == 1


def test_a_persons_detector_goes_on_from_all_that_it_had_learnt(released):
    config, _, rows = released
    [before] = np.frombuffer(rows["states"][0].state, LAYOUTS[1])
    install(config)
    with (monitor := Monitor(config, None)).store:
        scoring.score(monitor.store, rows["states"][0].until + 3600)
        [(saved,)] = monitor.rows("states", "state")
        assert len(monitor.rows("scored_days")) >= len(rows["scored_days"])
    [after] = np.frombuffer(saved, STATE)
    assert after["hour"] == before["hour"] + 1
    assert after["days_learnt"][0] >= before["days_learnt"][0] > 10
    assert after["profile"] == pytest.approx(before["profile"], rel=0.01)


@pytest.mark.parametrize(
    ("rate_ends", "deviation", "days"), [(0, 0.15, 0), (1e7, 1.2, 0), (1e7, 0.15, 21)]
)
def test_a_pumps_usual_day_is_learnt_anew_only_if_it_may_have_lacked_the_rates(
    rate_ends, deviation, days
):
    old = np.zeros(1, LAYOUTS[1])
    old["version"], old["rate_ends"] = 1, rate_ends
    old["days_learnt"], old["variance"] = 21, deviation**2
    [learnt] = from_bytes(["ann"], [old.tobytes()])["days_learnt"].tolist()
    assert (learnt.pop(PUMP), set(learnt)) == (days, {21})
