"""`basal nights`, `patterns`, `advise`, `evaluate` and `simulate`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from glycause.cli.options import AsOf, End, Inputs, Seed, Start, grouped
from glycause.cli.output import CohortOutput, Output, print_table

if TYPE_CHECKING:
    import polars as pl

commands = Typer()
basal = Typer(help="Nights and long-acting insulin.", no_args_is_help=True)
commands.add_typer(basal, name="basal")

Method = Annotated[str, Option(help="default, or paper for that of Deja et al. 2015.")]
MinSupport = Annotated[float, Option(help="The least share of patients, from 0 to 1.")]

MOST_TREES = 10

_LEGEND = (
    "a: first dose. b: first night. d+, d0, d-: dose raised, kept, lowered. "
    "g+, g0, g-: night's class higher, same, lower."
)
_MARKS = "*: with a correction bolus. ?: only partly observed."


@basal.command()
@grouped
def nights(
    inputs: Inputs,
    output: CohortOutput,
    method: Method = "default",
    start: Start = None,
    end: End = None,
) -> None:
    """How each night went, beside the long-acting dose before it."""
    from glycause.analyses.basal import find_nights

    result = output.analyse(inputs, partial(find_nights, method=method, start=start, end=end))
    readable = result.table.drop("observed", "injections", strict=False)
    output.show(result, readable, glucose=["bedtime", "lowest", "highest", "morning"])


@basal.command()
@grouped
def patterns(
    inputs: Inputs,
    output: Output,
    method: Method = "default",
    min_support: MinSupport = 0.1,
    anchored: Annotated[
        bool, Option("--anchored/--subsequences", help="From admission, or anywhere and with gaps.")
    ] = True,
    min_length: Annotated[int | None, Option(help="In symbols, two a day.")] = None,
    max_length: int | None = None,
    match: Annotated[
        list[Path] | None, Option(help="A new patient's files: show the patterns that match.")
    ] = None,
) -> None:
    """The sequences of dose changes and nights that many patients share.

    To add a discharged patient, give their file with the others.
    """
    import polars as pl

    from glycause.analyses.basal import mine_basal_patterns

    result = mine_basal_patterns(
        inputs.read(),
        min_support=min_support,
        method=method,
        anchored=anchored,
        min_length=min_length,
        max_length=max_length,
    )
    if match:
        result = result.matching(replace(inputs, files=match).read())
    share = (100 * pl.col("support")).alias("support\n%")
    output.show(
        result, result.table.select("pattern", share, "people"), empty="No pattern matches."
    )
    if result.table.height and output.is_for_people:
        print(_LEGEND, *([] if method == "paper" else [_MARKS]), sep="\n")


@basal.command()
@grouped
def advise(
    inputs: Inputs,
    output: CohortOutput,
    history: Annotated[
        list[Path] | None, Option(help="Earlier patients: a file or folder. May be repeated.")
    ] = None,
    pen_step: Annotated[float, Option(help="The pen's smallest step, in U.")] = 1.0,
    as_of: AsOf = None,
    follow_history: Annotated[
        bool, Option(help="Let a choice that clearly did better replace that of the rules.")
    ] = False,
    choices: Annotated[
        Path | None, Option(help="Write the similar patients' choices and outcomes here.")
    ] = None,
) -> None:
    """Raise, keep or lower the long-acting dose, and how similar patients fared."""
    import polars as pl

    from glycause.analyses.basal import advise_basal
    from glycause.files import write_table
    from glycause.record import unanswered

    analysis = partial(
        advise_basal,
        history=replace(inputs, files=history, therapy=None).read() if history else None,
        pen_step=pen_step,
        as_of=as_of,
        follow_history=follow_history,
    )
    result = output.analyse(inputs, analysis)
    if choices:
        write_table(result.choices, choices)
    if not output.is_for_people:
        output.show(result)
        return
    said = pl.when("urgent").then(pl.lit("URGENT CARE")).otherwise("advice").alias("advice")
    readable = result.table.sort("urgent", descending=True, maintain_order=True).select(
        "person", "as_of", said, "current_dose", "dose", "reason"
    )
    # The table already gives the reason for every "no answer".
    output.show(replace(result, unanswered=unanswered()), readable)
    if result.choices.height:
        _print_choices(result.choices)


@basal.command()
@grouped
def evaluate(
    inputs: Inputs,
    output: Output,
    method: Method = "default",
    min_support: MinSupport = 0.1,
    folds: int = 5,
    seed: Seed = 0,
) -> None:
    """Cross-validate patterns: the percent of patients covered, and of next doses foretold."""
    from glycause.studies.basal import cross_validate

    output.show(
        cross_validate(
            inputs.read(), method=method, min_support=min_support, folds=folds, seed=seed
        )
    )


@basal.command()
def simulate(
    output: Annotated[Path, Option("--output", "-o", help="A .csv or .parquet file.")] = Path(
        "ward.csv"
    ),
    children: int = 100,
    nights: int = 14,
    sensor: Annotated[bool, Option(help="Add a sensor to the four spot checks.")] = True,
    seed: Seed = 0,
) -> None:
    """Write the tidy table of a virtual ward of newly diagnosed children."""
    from glycause.simulate.children import simulate_children

    simulate_children(children, nights, seed=seed, sensor=sensor).record.write(output)
    print(output)


def _print_choices(choices: "pl.DataFrame") -> None:
    """A tree for each of the first patients, with a table of outcomes along its branches."""
    import polars as pl

    from glycause.analyses.basal.similar import NEXT_NIGHTS, OUTCOMES

    def whole(name: str) -> pl.Expr:
        return pl.col(name).round().cast(int)

    print(
        f"\nThe next {NEXT_NIGHTS} nights of similar patients, with 95% intervals. These are "
        "observations, not the effects of the choices."
    )
    patients = choices.partition_by("person")
    for rows in patients[:MOST_TREES]:
        root = f"{rows['person'][0]}: {rows['situation'][0]}"
        branch = pl.when(pl.col("choice") == pl.col("choice").last()).then(pl.lit("└─ "))
        shares = {
            name: pl.format("{}% ({}–{})", *(whole(name + end) for end in ("", "_lower", "_upper")))
            for name in OUTCOMES
        }
        print()
        print_table(
            rows.select(
                (branch.fill_null("├─ ") + pl.col("choice")).alias(root), "patients", **shares
            )
        )
    if len(patients) > MOST_TREES:
        print(f"… and {len(patients) - MOST_TREES:,} more patients. Use --choices to get them all.")
