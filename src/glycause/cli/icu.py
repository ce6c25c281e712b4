"""`icu advise`, `icu train` and `icu evaluate`."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from glycause.cli.options import AsOf, Inputs, Seed, grouped
from glycause.cli.output import ChartFile, CohortOutput, draw, print_table, progress
from glycause.errors import InputError, check_ending, is_paper

if TYPE_CHECKING:
    from glycause.record import Result

icu = Typer(help="Intravenous insulin in intensive care.", no_args_is_help=True)
commands = Typer()
commands.add_typer(icu, name="icu")

Method = Annotated[str, Option(help="default, or paper to reproduce Nachimuthu et al. 2010.")]
ModelFile = Annotated[Path | None, Option(help="A file from `icu train`.")]
MaxRate = Annotated[float, Option(help="U/h that advice never passes.")]


@dataclass(frozen=True)
class StayChart:
    """Which stay to draw, and where."""

    chart: ChartFile = None
    stay: Annotated[str | None, Option(help="The stay to draw, if there are several.")] = None

    def save(self, result: "Result") -> None:
        names = result.table["person"].unique(maintain_order=True).to_list()
        if self.chart and names and self.stay not in names and (self.stay or len(names) > 1):
            raise InputError(f"say which stay to draw, as in --stay {names[0]!r}.")
        draw(result, self.chart, person=self.stay)


@dataclass(frozen=True)
class OptionalInputs(Inputs):
    files: Annotated[
        list[Path] | None, Argument(help="Real stays. Without any, a virtual trial.")
    ] = None  # type: ignore[assignment]


@dataclass(frozen=True)
class TrialOptions:
    """The options of a virtual trial."""

    ward: Annotated[str | None, Option(help="icing, hovorka or bergman. By default, all.")] = None
    patients: Annotated[int, Option(help="Virtual patients on each ward.")] = 100
    hours: Annotated[int, Option(help="How long each is treated.")] = 48
    interval: Annotated[int, Option(help="Hours between their readings.")] = 1
    charted: Annotated[bool, Option(help="Chart their feeding, weight and diabetes.")] = True


@icu.command()
@grouped
def advise(
    inputs: Inputs,
    output: CohortOutput,
    picture: StayChart,
    target: Annotated[str, Option(help="The band to stay in, in mg/dL or mmol/L.")] = "140-180",
    hours: Annotated[float, Option(help="Hours until the next reading.")] = 1,
    max_rate: MaxRate = 20,
    model: ModelFile = None,
    as_of: AsOf = None,
    method: Annotated[str, Option(hidden=True)] = "default",
) -> None:
    """The infusion rate to run next for each stay. For research, not for treating patients."""
    import polars as pl

    from glycause.analyses.icu import advise_infusion
    from glycause.analyses.icu.network import network_of

    if method != "default":
        raise InputError(
            "only the default method gives advice. The paper's gives insulin during lows, "
            "and is for `glycause icu evaluate --method paper`."
        )
    band, network = _band(target), network_of(model)
    result = output.analyse(
        inputs,
        partial(
            advise_infusion, target=band, hours=hours, model=network, max_rate=max_rate, as_of=as_of
        ),
    )
    picture.save(result)
    readable = result.table.drop_nulls("rate").select(
        pl.col("person").alias("stay"),
        "time",
        "glucose",
        pl.col("rate").alias("rate\nU/h"),
        "predicted",
        "lower",
        "upper",
        (100 * pl.col("p_low")).round(1).alias("low\n%"),
        pl.col("recheck_minutes").alias("recheck\nmin"),
        "reason",
    )
    output.show(result, readable, glucose=["glucose", "predicted", "lower", "upper"])


@icu.command()
@grouped
def train(
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", help="The model file.")] = Path(
        "icu-model.json"
    ),
    method: Method = "default",
    iterations: Annotated[int, Option(min=1, help="The most rounds of EM.")] = 19,
    seed: Seed = 0,
) -> None:
    """Fit a model to your own stays."""
    from glycause.engines import dbn
    from glycause.studies.icu import train_infusion_model

    check_ending(output, ".json")
    rounds = iter(progress(range(iterations + 1), "Training"))
    network = train_infusion_model(
        inputs.read(),
        method=method,
        iterations=iterations,
        seed=seed,
        progress=lambda _: next(rounds, None),
    )
    list(rounds)
    dbn.save(network, output)
    print(output)


@icu.command()
@grouped
def evaluate(
    inputs: OptionalInputs,
    output: CohortOutput,
    picture: StayChart,
    virtual: TrialOptions,
    method: Method = "default",
    model: ModelFile = None,
    target: Annotated[
        str | None, Option(help="By default 140-180 for real stays, and Yale's 120-160 in a trial.")
    ] = None,
    max_rate: MaxRate = 20,
    seed: Seed = 0,
) -> None:
    """Replay real stays beside what was given, or run a closed-loop trial beside Yale.

    For real stays the printed table is a summary; --json and -o give every reading.
    """
    from glycause.analyses.icu import replay_stays
    from glycause.analyses.icu.network import network_of
    from glycause.simulate.ward import WARDS
    from glycause.studies.icu import run_trial, score_paper, score_replay

    as_paper = is_paper(method)
    if inputs.files and virtual != TrialOptions():
        raise InputError("the options of a virtual ward do not go with files. Leave one out.")
    if picture.chart and (as_paper or not inputs.files):
        raise InputError("--chart draws a real stay under the default method.")
    if not inputs.files:
        options = {name: value for name, value in vars(virtual).items() if name != "ward"}
        trial = run_trial(
            wards=[virtual.ward] if virtual.ward else list(WARDS),
            method=method,
            model=model,
            target=_band(target or "120-160"),
            max_rate=max_rate,
            seed=seed,
            progress=partial(progress, description="Treating virtual patients"),
            **options,
        )
        names = {"outside": "outside\n% of time", "below_70": "below 70\n% of time"}
        names |= {"mean_rate": "mean rate\nU/h", "mean_change": "mean change\nU/h"}
        output.show(trial, trial.table.rename(names), glucose=["median"])
    elif as_paper:
        scores = score_paper(inputs.read().in_unit(output.unit), model=model, seed=seed)
        output.show(_briefly(scores), scores.wins.rename({"next_glucose": "next glucose\nmg/dL"}))
        if output.is_for_people:
            print()
            print_table(scores.correlations)
            print("\nThese wins go to whoever gives more insulin, however far it would overshoot.")
    else:
        band, network = _band(target or "140-180"), network_of(model)
        replay = output.analyse(
            inputs, partial(replay_stays, target=band, model=network, max_rate=max_rate)
        )
        picture.save(replay)
        names = {"coverage": "in 90% interval\n%", "width": "interval width"}
        names |= {"mean_advised": "mean advised\nU/h", "mean_given": "mean given\nU/h"}
        summary = score_replay(replay).rename(names).head(replay.table.height)
        glucose = ["error", "no_change_error", "interval width"]
        output.show(_briefly(replay), summary, glucose=glucose)


def _briefly(result: "Result") -> "Result":
    """Most stays of a unit never have an infusion, so they are counted rather than listed."""
    from dataclasses import replace

    import polars as pl

    whose = (
        pl.when(pl.len() > 1).then(pl.format("{} stays", pl.len())).otherwise(pl.first("person"))
    )
    counted = result.unanswered.group_by("question", "reason", maintain_order=True).agg(
        person=whose
    )
    return replace(result, unanswered=counted.select(result.unanswered.columns))


def _band(text: str) -> tuple[float, float]:
    """In mg/dL. No band in mg/dL is as low as one in mmol/L, so the numbers show their unit."""
    from glycause.analyses.icu.advice import check_target
    from glycause.record import MMOL_L

    number = r"\s*(\d+(?:\.\d+)?)\s*"
    if not (found := re.fullmatch(f"{number}(?:[-–,]|to){number}", text)):
        raise InputError(f"the target {text!r} is not a band. Write it as 140-180 or 7.8-10.")
    low, high = map(float, found.groups())
    band = (low * MMOL_L.mg_dl, high * MMOL_L.mg_dl) if high < 30 else (low, high)
    check_target(band)
    return band
