"""`dbn`: train dynamic Bayesian networks, and put questions to them."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from glycause.cli.dbn.options import (
    Database,
    DataSource,
    Do,
    EvidenceOptions,
    Model,
    Nodes,
    QueryOutput,
    load_trained,
)
from glycause.cli.options import Seed, grouped
from glycause.cli.output import print_table
from glycause.errors import InputError, check_ending

if TYPE_CHECKING:
    from glycause.engines.dbn import Evidence, Marginals

commands = Typer()
group = Typer(help="Train and query dynamic Bayesian networks.", no_args_is_help=True)
commands.add_typer(group, name="dbn")


@group.command()
@grouped
def show(
    model: Model,
    output: QueryOutput,
    node: Annotated[str | None, Option(help="Show this node's tables.")] = None,
) -> None:
    """Check a model file, and list its tied classes or one node's tables."""
    from glycause.engines import dbn

    network = dbn.load(model)
    listing = dbn.list_classes if node is None else partial(dbn.list_tables, node=node)
    output.give(listing(network), listing(network.labelled()))


@group.command()
@grouped
def train(
    model: Model,
    data: DataSource,
    output: Annotated[Path, Option("--output", "-o", help="The trained model file to write.")],
    database: Database = None,
    prior: Annotated[float, Option(help="Imagined observations in each row of a table.")] = 1.0,
    trust: Annotated[
        float, Option(help="How many observations each row of the model's own tables is worth.")
    ] = 0.0,
    fixed: Annotated[
        list[str] | None, Option(metavar="NODE", help="Keep this node's tables as they are.")
    ] = None,
    restarts: Annotated[int, Option(help="How many starts to try.")] = 3,
    iterations: Annotated[int, Option(help="The most updates in one start.")] = 200,
    tolerance: Annotated[float, Option(help="Stop at a relative gain below this.")] = 1e-6,
    seed: Seed = 0,
    json: Annotated[bool, Option("--json", help="Print every iteration as JSON.")] = False,
) -> None:
    """Learn the tables from data, by EM."""
    import polars as pl
    from rich.console import Console

    from glycause.engines import dbn
    from glycause.files import as_json

    check_ending(output, ".json")
    network = dbn.load(model)
    evidence = data.read(network, database, find_edges=True)
    for name in dbn.recut(network, evidence.network):
        misfit = f"the numbers of {name} lie outside those that it was cut for"
        if trust or any(network[each].mentions([name]) for each in fixed or ()):
            raise InputError(f"{misfit}. Convert them, or train without --trust and --fixed.")
        states = ", ".join(evidence.network[name].labels)
        print(f"Since {misfit}, its states are now: {states}.", file=sys.stderr)
    with Console(stderr=True).status("Training") as status:
        fit = dbn.learn(
            evidence.network,
            evidence,
            prior=prior,
            trust=trust,
            fixed=fixed or (),
            restarts=restarts,
            iterations=iterations,
            tolerance=tolerance,
            seed=seed,
            progress=lambda step: status.update(
                f"Start {step.restart}, iteration {step.iteration}: {step.objective:,.1f}"
            ),
        )
    dbn.save(fit.network, output)
    if json:
        print(as_json(fit.history))
    else:
        print(f"Sequences: {len(evidence.lengths):,}. Slices: {len(evidence):,}.\n")
        ends = fit.history.group_by("restart", maintain_order=True).last()
        print_table(ends.with_columns(kept=pl.col("restart") == fit.best.restart))
        print(f"\n{output}")
    if fit.ruled_out:
        print(
            f"Probabilities that stay 0, as {model} has them: {fit.ruled_out:,}.", file=sys.stderr
        )
    if not fit.converged:
        print("The best start had not converged. Try more --iterations.", file=sys.stderr)


@group.command("filter")
@grouped
def filter_(
    model: Model, data: DataSource, given: EvidenceOptions, output: QueryOutput, nodes: Nodes = None
) -> None:
    """Each slice, given the evidence up to it."""
    from glycause.engines.dbn import filtered

    evidence = given.evidence(model, data, output.database)
    _show(filtered(evidence.network, evidence, nodes), output)


@group.command()
@grouped
def smooth(
    model: Model, data: DataSource, given: EvidenceOptions, output: QueryOutput, nodes: Nodes = None
) -> None:
    """Each slice, given its whole sequence."""
    from glycause.engines.dbn import smoothed

    evidence = given.evidence(model, data, output.database)
    _show(smoothed(evidence.network, evidence, nodes), output)


@group.command()
@grouped
def predict(
    model: Model,
    data: DataSource,
    given: EvidenceOptions,
    output: QueryOutput,
    nodes: Nodes = None,
    steps: Annotated[int, Option(min=1, help="How many slices ahead.")] = 1,
) -> None:
    """The slices after the end of each sequence.

    Here --do, --see and --weigh apply to the predicted slices, unless they name one.
    """
    from glycause.engines.dbn import filtered

    evidence = given.evidence(model, data, output.database, ahead=steps)
    _show(filtered(evidence.network, evidence, nodes).take(evidence.rows(range(-steps, 0))), output)


@group.command()
@grouped
def path(model: Model, data: DataSource, given: EvidenceOptions, output: QueryOutput) -> None:
    """The likeliest joint states of all that is hidden or missing."""
    from glycause.engines.dbn import most_likely_path

    evidence = given.evidence(model, data, output.database)
    _show_states(most_likely_path(evidence.network, evidence), output)


@group.command()
@grouped
def score(model: Model, data: DataSource, given: EvidenceOptions, output: QueryOutput) -> None:
    """The log-likelihood of each sequence."""
    from glycause.engines.dbn import log_likelihood

    evidence = given.evidence(model, data, output.database)
    sequences = evidence.index.group_by("sequence", maintain_order=True).len("slices")
    output.give(sequences.with_columns(log_likelihood=log_likelihood(evidence.network, evidence)))


@group.command()
@grouped
def sample(
    model: Model,
    output: QueryOutput,
    sequences: Annotated[int, Option(min=1, max=10**7, help="How many sequences.")] = 1,
    slices: Annotated[int, Option(min=1, max=10**7, help="Slices in each.")] = 30,
    do: Do = None,
    seed: Seed = 0,
) -> None:
    """Draw sequences from the network, hidden nodes included."""
    from glycause.engines import dbn

    plan = EvidenceOptions(do=do).apply(
        dbn.Evidence.blank(load_trained(model), [slices] * sequences)
    )
    _show_states(dbn.sample(plan.network, plan, seed=seed), output)


@group.command()
def export(
    model: Model,
    output: Annotated[Path, Option("--output", "-o", help="The .bifxml file to write.")],
) -> None:
    """Write the two slices as BIFXML, which pyAgrum opens."""
    from glycause.engines.dbn import to_bifxml
    from glycause.files import write_text

    check_ending(output, ".bifxml")
    write_text(output, to_bifxml(load_trained(model)))
    print(output)


def _show_states(evidence: "Evidence", output: QueryOutput) -> None:
    output.give(evidence.table, replace(evidence, network=evidence.network.labelled()).table)


def _show(posterior: "Marginals", output: QueryOutput) -> None:
    """People get each node's likeliest state, and programs get every state."""
    import polars as pl

    def likeliest(name: str) -> pl.Expr:
        states = pl.Series(posterior.network[name].labels).gather(posterior[name].argmax(axis=1))
        exact = pl.Series(100 * posterior[name].max(axis=1))
        # Only what is certain reads as 100%.
        percent = exact.round().zip_with(exact > 100 - 1e-9, exact.round().clip(0, 99)).cast(int)
        return pl.format("{} {}%", states, percent).alias(name)

    output.give(
        posterior.table, posterior.index.with_columns(map(likeliest, posterior.probabilities))
    )
