"""Drawing sequences from a network."""

from dataclasses import replace

import numpy as np

from glycause.engines.dbn.evidence import MISSING, Evidence
from glycause.engines.dbn.network import Network
from glycause.errors import InputError


def sample(network: Network, plan: Evidence, *, seed: int = 0) -> Evidence:
    """A state for every node, hidden or not, in each slice of `plan`.

    `plan` is `Evidence.blank(network, lengths)`, with any do() that the sample should follow.

    Returns
    -------
    Evidence
        The slices of `plan`, in which every node is observed.
    """
    if plan.likelihoods or (plan.codes[~plan.forced] != MISSING).any():
        raise InputError("a sample can follow do(), but not observations. Start from blank slices.")
    cumulative = [table.cumsum(axis=-1)[..., :-1] for table in network.tables()]
    tables = sorted(
        zip(network.classes, cumulative, strict=True),
        key=lambda pair: network.order.index(pair[0].node.name),
    )
    codes, starts = plan.codes.copy(), plan.rows(0)
    draws = np.random.default_rng(seed).random(codes.shape)
    for position in range(plan.lengths.max()):
        rows = starts[plan.lengths > position] + position
        for tied, bounds in tables:
            if tied.slices != ("first" if position else "later"):
                column = network.column(tied.node.name)
                given = tuple(codes[rows - lag, network.column(name)] for name, lag in tied.parents)
                drawn = (draws[rows, column, None] >= bounds[given]).sum(axis=-1)
                codes[rows, column] = np.where(
                    plan.forced[rows, column], codes[rows, column], drawn
                )
    return replace(plan, codes=codes)
