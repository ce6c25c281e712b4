"""`report` and `demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from glycause.cli.options import End, Inputs, Seed, ShownUnit, Start, Workers, grouped
from glycause.cli.output import batches_done

commands = Typer()

Page = Annotated[Path, Option("--output", "-o", help="The HTML file to write.")]


@commands.command()
@grouped
def report(
    inputs: Inputs,
    output: Page = Path("report.html"),
    targets: Annotated[
        str, Option(help="standard, pregnancy, older, high-risk or none.")
    ] = "standard",
    start: Start = None,
    end: End = None,
    days: Annotated[int | None, Option(help="Cover so many of the last days.")] = None,
    person: Annotated[str | None, Option(help="Report on this one person of a cohort.")] = None,
    leave_out: Annotated[
        list[str] | None,
        Option(metavar="DATE", help="Ignore this day's readings. Can be repeated."),
    ] = None,
    unit: ShownUnit = None,
    workers: Workers = None,
) -> None:
    """Write a report that explains the data.

    It covers the last 90 days of readings, unless --days, --from or --to say otherwise.
    """
    from glycause.cli.cohorts import open_cohort
    from glycause.report import write_report

    cohort = open_cohort(inputs, unit)
    print(
        write_report(
            cohort if person is None else cohort.only(person),
            output,
            targets=targets,
            start=start,
            end=end,
            days=days,
            leave_out=leave_out or (),
            workers=workers,
            progress=batches_done,
        )
    )


@commands.command()
def demo(output: Page = Path("demo-report.html"), seed: Seed = 0, unit: ShownUnit = None) -> None:
    """Write the report of a virtual person."""
    from glycause.report import write_report
    from glycause.simulate import simulate_person

    print(write_report(simulate_person(seed=seed).record, output, unit=unit).resolve())
