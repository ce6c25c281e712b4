"""`lows`, and under it `train`, `evaluate`, `export` and `agreement`."""

import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer
from typer.core import TyperGroup

from glycause.cli.excursions import show_episodes
from glycause.cli.options import DateOrder, End, Inputs, Seed, ShownUnit, Start, grouped
from glycause.cli.output import ChartFile, CohortOutput, Output, print_table, progress
from glycause.errors import InputError, check_ending

if TYPE_CHECKING:
    import polars as pl

    from glycause.studies.lows.evaluation import Evaluation
    from glycause.studies.lows.examples import LabelledLows

EventKind = Annotated[
    str, Option("--events", help="consensus (under 70 mg/dL) or paper (under 3.5 mmol/L).")
]


Model = Annotated[Path | None, Option(help="A file from `lows train`, not the shipped network.")]

MOST_VIRTUAL = 10_000


@dataclass(frozen=True)
class Labelled(Inputs):
    """Lows, and where their labels come from."""

    files: Annotated[list[Path], Argument(help="Exports, folders, zips or tidy tables.")] = ()  # type: ignore[assignment]
    labels: Annotated[
        list[Path] | None,
        Option(help="A table of labels; repeat for each labeller. By default a rule on the logs."),
    ] = None
    simulate: Annotated[
        int, Option(min=0, max=MOST_VIRTUAL, help="Use so many virtual people, and no files.")
    ] = 0
    events: EventKind = "consensus"
    seed: Seed = 0

    def examples(self) -> "LabelledLows":
        from glycause.studies.lows import examples, labelling, replay

        if bool(self.simulate) == bool(self.files) or (self.simulate and self.labels):
            raise InputError("give either files, with or without --labels, or --simulate 200.")
        if self.simulate:
            print("Labels: causes replayed in the simulator.", file=sys.stderr)
            people = progress(
                replay.varied_people(self.simulate, self.seed), "Simulating", self.simulate
            )
            return examples.from_simulator(people, self.events)
        votes = _ballots(self.labels, self.date_order) if self.labels else None
        record = self.read()
        if votes is None:
            print("Labels: a fixed rule on the logged boluses and meals.", file=sys.stderr)
            return examples.from_logs(record, self.events)
        return labelling.from_labels(record, votes, self.events)


class _ExplainByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        named = args and args[0] in self.commands
        return super().parse_args(ctx, args if named else ["explain", *(args or ["--help"])])


commands, lows = Typer(), Typer(cls=_ExplainByDefault, help="The likely cause of every low.")
commands.add_typer(lows, name="lows")


@lows.command()
@grouped
def explain(
    inputs: Inputs,
    output: CohortOutput,
    glucose_only: Annotated[bool, Option("--glucose-only", help="Ignore the logs.")] = False,
    method: Annotated[
        str, Option(help="default, or paper for HypoCNN's three causes.")
    ] = "default",
    events: EventKind = "consensus",
    model: Model = None,
    start: Start = None,
    end: End = None,
) -> None:
    """The likely cause of every low, with its confidence and evidence.

    The word `explain` can be left out. See also `lows train`, `lows evaluate`, `lows export` and
    `lows agreement`, each with its own --help.
    """
    from glycause.analyses.lows import explain_lows, recurring_patterns
    from glycause.analyses.lows.shape import shape_model

    shape_model(model)
    analysis = partial(
        explain_lows,
        glucose_only=glucose_only,
        method=method,
        events=events,
        model=model,
        start=start,
        end=end,
    )
    result = output.analyse(inputs, analysis)
    show_episodes(output, result, "nadir", recurring_patterns, "No lows.")


@lows.command()
@grouped
def train(
    labelled: Labelled,
    output: Annotated[Path, Option("--output", "-o", help="The .npz file to write.")] = Path(
        "lows-model.npz"
    ),
) -> None:
    """Train the glucose-only network on your labels, on the logs or on the simulator.

    The scores are for people left out of training. Use the file with `lows --model`.
    """
    from glycause.analyses.lows.shape import FEATURES
    from glycause.studies.lows.calibration import train_hypocnn
    from glycause.studies.lows.evaluation import Evaluation
    from glycause.weights import save_weights

    check_ending(output, ".npz")
    trained = train_hypocnn(labelled.examples(), seed=labelled.seed, progress=progress)
    save_weights(trained.weights, output, FEATURES)
    _print_evaluation(Evaluation.of(trained.chances, trained.labels))
    print(f"\n{output}")


@lows.command()
@grouped
def evaluate(
    labelled: Labelled,
    output: Output,
    model: Model = None,
    study: Annotated[
        str | None, Option(help="Train and compare: models, sizes, masks or features.")
    ] = None,
    runs: Annotated[int, Option(help="Initialisations of each model in a study.")] = 10,
    chart: ChartFile = None,
) -> None:
    """Score the glucose-only network on labelled lows, or run one of the paper's studies."""
    from glycause.studies.lows import evaluation

    if study and model:
        raise InputError("a study trains its own models. Leave out --model or --study.")
    result: evaluation.Study | evaluation.Evaluation
    if study:
        from glycause.studies.lows.experiments import run_study

        result = run_study(
            labelled.examples(), study, runs=runs, seed=labelled.seed, progress=progress
        )
    else:
        result = evaluation.evaluate(labelled.examples(), model)
    if isinstance(result, evaluation.Study) or output.json or output.output:
        output.show(result, _three_decimals(result.table))
    else:
        _print_evaluation(result)
    if chart:
        from glycause.charts.style import write_chart
        from glycause.studies.lows.charts import study_chart

        write_chart(study_chart(result), chart)


@lows.command()
@grouped
def export(
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", help="A new .csv file.")] = Path(
        "lows-to-label.csv"
    ),
    count: Annotated[int, Option(min=1, help="How many lows, spread over people and hours.")] = 200,
    with_logs: Annotated[bool, Option("--with-logs", help="Show insulin and meals too.")] = False,
    events: EventKind = "consensus",
    seed: Seed = 0,
    unit: ShownUnit = None,
) -> None:
    """Write lows for labelling: a table to fill in, and beside it a page with their traces."""
    from glycause.files import write_text
    from glycause.studies.lows.worksheet import worksheet, worksheet_page

    check_ending(output, ".csv")
    page = output.with_suffix(".html")
    for path in (output, page):
        if path.exists():
            raise InputError(
                f"{path}: already exists, and may hold work. Give another name with -o."
            )
    record = inputs.read().in_unit(unit)
    sheet = worksheet(record, count, with_logs=with_logs, events=events, seed=seed)
    write_text(page, worksheet_page(record, sheet))
    Output(output=output).show(sheet)
    print(page)


@lows.command()
@grouped
def agreement(
    labels: Annotated[list[Path], Argument(help="Filled-in tables, one for each labeller.")],
    output: Output,
    date_order: DateOrder = None,
) -> None:
    """How far labellers agree. With -o or --json, the majority's label for every low."""
    from glycause.studies.lows import labelling

    result = labelling.agreement(_ballots(labels, date_order))
    tally = result.table["label"].fill_null("no majority").value_counts(name="lows")
    output.show(result, tally.sort("label"))
    if result.pairs.height and not output.json:
        print()
        print_table(_three_decimals(result.pairs))


def _ballots(paths: list[Path], date_order: str | None) -> "pl.DataFrame":
    from glycause.readers.tables import read_table
    from glycause.studies.lows.labelling import LINE, ballots, has_codes

    def read(path: Path) -> "pl.DataFrame":
        """Where there are event codes, it does not matter what a spreadsheet did to the dates."""
        names = ("label", "labeller", "event", "person")
        table = read_table(path, ["label"], text=(*names, "start"), line=LINE)
        if has_codes(table):
            return table
        return read_table(
            path,
            ["label", "person", "start"],
            text=names,
            dates=["start"],
            date_order=date_order,
            line=LINE,
        )

    return ballots({str(path): read(path) for path in paths})


def _print_evaluation(result: "Evaluation") -> None:
    print_table(_three_decimals(result.table))
    print(
        "\nA row for each label, and a column for what the network said. Confident is 0.8 or more."
    )
    print_table(result.confusion)


def _three_decimals(table: "pl.DataFrame") -> "pl.DataFrame":
    import polars as pl
    import polars.selectors as cs

    return table.with_columns(cs.float().fill_nan(None).cast(pl.Decimal(scale=3)))
