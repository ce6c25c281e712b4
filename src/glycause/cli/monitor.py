"""`monitor` and its commands."""

import logging
import sys
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from glycause.cli.options import FILES, DateOrder, InputUnit, SamePerson, Seed, fetching
from glycause.cli.output import progress
from glycause.errors import InputError

if TYPE_CHECKING:
    from glycause.monitor import Store

commands = Typer()
monitor = Typer(help="Outbreak surveillance as a running service.", no_args_is_help=True)
commands.add_typer(monitor, name="monitor")

SETTINGS = Path("monitor.toml")
Config = Annotated[Path, Option("--config", "-c", envvar="GLYCAUSE_MONITOR", help="The settings.")]
Port = Annotated[int | None, Option(min=0, max=65535, help="In place of the settings' port.")]
Person = Annotated[str, Argument(help="A study code, never a name.")]


@monitor.callback()
def _log_to_standard_error() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S %Z")
    logging.getLogger("glycause").setLevel(logging.INFO)


@monitor.command()
def init(
    config: Config = SETTINGS,
    timezone: Annotated[str | None, Option(help="The region's, such as Europe/Oslo.")] = None,
    database: Annotated[str | None, Option(help="A PostgreSQL URL, in place of SQLite.")] = None,
) -> None:
    """Write the settings, and create or upgrade the database."""
    from glycause.monitor.installation import FIRST_LOGIN, install

    password = install(config, timezone=timezone, database=database)
    print(f"The database is ready. The settings are in {config}.")
    if password:
        _show_login(FIRST_LOGIN, password)
        print("Next, run `glycause monitor serve`. The dashboard lists the steps that are left.")


@monitor.command()
def enrol(
    person: Annotated[str | None, Argument(help="A study code, never a name.")] = None,
    people: Annotated[Path | None, Option(help="A table with a row per person.")] = None,
    latitude: Annotated[float | None, Option(help="Of the home. Only its cell is kept.")] = None,
    longitude: float | None = None,
    place: Annotated[str | None, Option(help="A listed place or an H3 cell.")] = None,
    timezone: Annotated[str | None, Option(help="If it is not the region's.")] = None,
    nightscout_url: Annotated[str | None, Option(help="Their own site, to pull from.")] = None,
    nightscout_token: Annotated[
        str | None, Option(envvar="NIGHTSCOUT_TOKEN", help="A token that can only read.")
    ] = None,
    new_secret: Annotated[bool, Option("--new-secret", help="Replace their secret.")] = False,
    output: Annotated[Path | None, Option("--output", "-o", help="A new file for secrets.")] = None,
    config: Config = SETTINGS,
) -> None:
    """Add or change people. New upload secrets are shown once, as CSV."""
    import polars as pl

    from glycause.files import as_csv
    from glycause.monitor import enrolment
    from glycause.monitor.installation import private_file

    def keep(secrets: dict[str, str]) -> None:
        text = as_csv(pl.DataFrame({"person": list(secrets), "secret": list(secrets.values())}))
        if secrets and output:
            with private_file(output) as file:
                file.write(text)
        elif secrets:
            print(text, end="", flush=True)

    facts = (latitude, longitude, place, timezone, nightscout_url)
    if person is not None and not people:
        said = [enrolment.Enrolment(person, *facts, nightscout_token if nightscout_url else None)]
    elif people and person is None and all(fact is None for fact in facts):
        said = enrolment.read_enrolments(people)
    else:
        raise InputError("give either one person's code and facts, or a table with --people.")
    with _store(config) as store:
        made = enrolment.enrol(store, said, renew=new_secret, keep=keep)
    print(f"Enrolled or changed: {len(said):,}. New secrets: {len(made):,}.", file=sys.stderr)


@monitor.command("people")
def list_people(config: Config = SETTINGS) -> None:
    """List who is enrolled, with their last reading and the state of their site, as CSV."""
    from glycause.files import as_csv
    from glycause.monitor.enrolment import roll

    with _store(config) as store:
        print(as_csv(roll(store)), end="")


@monitor.command()
def revoke(person: Person, config: Config = SETTINGS) -> None:
    """Stop a person's uploads and pulls, and keep their data."""
    from glycause.monitor import enrolment

    with _store(config) as store:
        enrolment.revoke(store, person)
    print("Their secret no longer works, and their site is no longer pulled.")


@monitor.command()
def forget(person: Person, config: Config = SETTINGS) -> None:
    """Erase a person and all their data. This cannot be undone."""
    from glycause.monitor import enrolment

    with _store(config) as store:
        enrolment.forget(store, person)
    print("They are erased, and the counts no longer include them.")


@monitor.command("import")
def import_(
    files: Annotated[list[Path], Argument(help=FILES)],
    person: Annotated[str | None, Option(help="Whose they are, if they hold no code.")] = None,
    date_order: DateOrder = None,
    input_unit: InputUnit = None,
    same_person: SamePerson = None,
    config: Config = SETTINGS,
) -> None:
    """Add readings from files."""
    from glycause.monitor.ingest import import_files

    with _store(config) as store, fetching(files) as (sources, told):
        got = import_files(
            store,
            sources,
            progress=told,
            person=person,
            date_order=date_order,
            input_unit=input_unit,
            same_person=same_person,
        )
    print(f"Readings: {got.new:,} new, {got.repeated:,} already there, {got.set_aside:,} not used.")


@monitor.command()
def run(
    replay_from: Annotated[
        str | None, Option(metavar="DATE", help="Also scan each day from this one.")
    ] = None,
    as_of: Annotated[
        str | None, Option(metavar="TIME", help="Act as if it were then. A date means its end.")
    ] = None,
    config: Config = SETTINGS,
) -> None:
    """Pull, score, scan and alert, once. Exits with 1 if a message is left unsent."""
    from glycause.monitor import cycle

    with _store(config) as store:
        bar = partial(progress, description="Scanning")
        outcome = cycle.run(store, as_of=as_of, replay_from=replay_from, progress=bar)
    print(outcome.summary if outcome else "Another run is under way, so this one did nothing.")
    if outcome and outcome.unsent:
        raise Exit(1)


@monitor.command()
def serve(
    port: Port = None,
    host: Annotated[str | None, Option(help="In place of the settings' address.")] = None,
    schedule: Annotated[bool, Option(help="Also run every hour.")] = True,
    config: Config = SETTINGS,
) -> None:
    """Take uploads, show the dashboard, and run every hour."""
    from glycause.monitor import server

    with _store(config) as store:
        server.serve(store, host=host, port=port, schedule=schedule)


@monitor.command()
def login(
    name: str,
    remove: Annotated[bool, Option("--remove", help="Take the login away.")] = False,
    config: Config = SETTINGS,
) -> None:
    """Give somebody a new password for the dashboard."""
    from glycause.monitor.credentials import remove_login, set_login

    with _store(config) as store:
        if remove:
            remove_login(store, name)
        else:
            _show_login(name, set_login(store, name))


@monitor.command("test-alert")
def try_addresses(config: Config = SETTINGS) -> None:
    """Send a message that is marked as a test to every address."""
    from glycause.monitor.messages import sample
    from glycause.monitor.outbox import NOBODY, all_addresses, check_addresses, send
    from glycause.monitor.settings import Settings

    settings, failed = Settings.load(config), False
    check_addresses(settings.alerts)
    if not settings.alerts.reach_anybody:
        print(NOBODY, file=sys.stderr)
    for channel, number, address in all_addresses(settings.alerts):
        sent = send(settings, channel, address, sample(date.today()))
        print(f"{channel} {number}: {'sent' if sent else 'FAILED'}")
        failed |= not sent
    raise Exit(int(failed))


@monitor.command()
def demo(
    folder: Annotated[Path, Argument(help="A new folder to keep it in.")] = Path("monitor-demo"),
    people: Annotated[int, Option(min=20, max=20_000)] = 600,
    seed: Seed = 0,
    port: Port = None,
    serving: Annotated[bool, Option("--serve/--no-serve", help="Serve the dashboard.")] = True,
) -> None:
    """Monitor a virtual region that has one holiday and one outbreak."""
    from glycause.monitor.demo import build
    from glycause.monitor.installation import FIRST_LOGIN

    print(f"Simulating and monitoring {people:,} people…", file=sys.stderr)
    bar = partial(progress, description="Simulating", total=people)
    config, password, runs = build(folder, people, seed, bar)
    print(*(each.summary for each in runs), f"The messages are in {folder / 'alerts'}.", sep="\n")
    _show_login(FIRST_LOGIN, password)
    if serving:
        serve(port=port, schedule=False, config=config)


def _store(config: Path) -> "Store":
    from glycause.monitor import Store

    return Store.open(config)


def _show_login(name: str, password: str | None) -> None:
    print(f"Log in to the dashboard as {name}, with the password {password} (shown only now).")
