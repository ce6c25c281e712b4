"""Discrete dynamic Bayesian networks: exact inference, and EM with tied tables and hidden nodes."""

from glycause.engines.dbn.bifxml import to_bifxml
from glycause.engines.dbn.bins import METHODS, bin_labels, find_edges, range_names, uncut_names
from glycause.engines.dbn.cells import distinct_values
from glycause.engines.dbn.encoding import discretize, encode, recut
from glycause.engines.dbn.evidence import MISSING, Evidence
from glycause.engines.dbn.inference import (
    Marginals,
    filtered,
    log_likelihood,
    most_likely_path,
    predicted,
    smoothed,
)
from glycause.engines.dbn.learning import Fit, Step, learn
from glycause.engines.dbn.listing import list_classes, list_tables
from glycause.engines.dbn.modelfile import from_json, load, save, to_json
from glycause.engines.dbn.network import Network, Node, Parent, TiedClass
from glycause.engines.dbn.sampling import sample
from glycause.engines.dbn.slices import ColumnNeededError, StepNeededError

__all__ = [
    "METHODS",
    "MISSING",
    "ColumnNeededError",
    "Evidence",
    "Fit",
    "Marginals",
    "Network",
    "Node",
    "Parent",
    "Step",
    "StepNeededError",
    "TiedClass",
    "bin_labels",
    "discretize",
    "distinct_values",
    "encode",
    "filtered",
    "find_edges",
    "from_json",
    "learn",
    "list_classes",
    "list_tables",
    "load",
    "log_likelihood",
    "most_likely_path",
    "predicted",
    "range_names",
    "recut",
    "sample",
    "save",
    "smoothed",
    "to_bifxml",
    "to_json",
    "uncut_names",
]
