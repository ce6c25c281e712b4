import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from glycause import InputError
from glycause.analyses.lows.network import Features
from glycause.arrays import softmax
from glycause.charts.style import as_svg
from glycause.simulate import simulate_person
from glycause.studies.lows.calibration import best_scale
from glycause.studies.lows.charts import study_chart
from glycause.studies.lows.evaluation import evaluate
from glycause.studies.lows.examples import View, from_simulator
from glycause.studies.lows.experiments import STUDIES, Experiment, run_experiments
from glycause.studies.lows.models import MODELS
from glycause.studies.lows.scores import confusion, macro_auc


@pytest.fixture(scope="module", autouse=True)
def quick_compilation():
    """Training on so few lows takes far less time than optimising its code would."""
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


@pytest.fixture(scope="module")
def examples():
    return from_simulator(simulate_person(30, seed=(32, n), name=str(n)) for n in range(20))


@pytest.mark.parametrize("name", MODELS)
def test_every_model_learns_a_planted_shape(name):
    random = np.random.default_rng(0)
    labels = np.arange(120) % 3
    series = (
        random.normal(0, 0.3, (120, 13, 1)) + np.sin(np.arange(13) * labels[:, None])[..., None]
    )
    features = Features(series.astype(np.float32), np.zeros((120, 1), np.float32))
    predict = MODELS[name](features.take(slice(60)), labels[:60], features.take(slice(0)), 0)
    chances = predict(features.take(slice(60, None)))
    assert chances.sum(axis=1) == pytest.approx(1)
    assert macro_auc(chances, labels[60:]) > 0.95


@given(st.integers(0, 1000))
def test_macro_auc_agrees_with_scikit_learn_even_with_ties(seed):
    chances = softmax(np.random.default_rng(seed).integers(3, size=(30, 3)) * 1.0).round(9)
    labels = np.arange(30) % 3
    assert macro_auc(chances, labels) == pytest.approx(
        roc_auc_score(labels, chances, multi_class="ovr")
    )


def test_the_confident_matrix_holds_only_lows_given_at_least_eight_tenths():
    chances = np.array([[0.8, 0.1, 0.1], [0.2, 0.7, 0.1], [0.0, 0.1, 0.9]])
    table = confusion(chances, np.array([0, 0, 1])).drop("lows", "label")
    assert table.rows() == [(1, 1, 0), (0, 0, 1), (0, 0, 0), (1, 0, 0), (0, 0, 1), (0, 0, 0)]


def test_temperature_scaling_undoes_overconfidence():
    random = np.random.default_rng(0)
    scores = random.normal(size=(3000, 3))
    labels = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    assert best_scale(4 * scores, labels) == pytest.approx(0.25, abs=0.03)


def test_folds_share_no_person_and_test_every_label_once(examples):
    folds = list(examples.folds())
    assert not any(set(train.person) & set(test.person) for train, test in folds)
    assert sum(len(test) for _, test in folds) == len(examples.labelled)


def test_a_view_hides_what_it_does_not_name(examples):
    bare, full = examples.features(View(-180, 0, ())), examples.features(View(-360, 360, ("age",)))
    assert (bare.series.shape[1], full.series.shape[1]) == (13, 49)
    assert not bare.numbers.any()
    assert full.numbers.any(axis=0).sum() == 1
    assert [trial.name for trial in STUDIES["features"](examples)][3:5] == ["with age", "with pump"]


def test_a_study_shows_that_the_trace_says_more_than_the_clock(examples):
    trials = [Experiment("trace", "logistic regression", size=150), STUDIES["models"](examples)[-1]]
    study = run_experiments(examples, trials, runs=2)
    trace, clock = study.table.to_dicts()
    assert trace["lower"] < trace["macro_auc"] < trace["upper"]
    assert trace["macro_auc"] > clock["macro_auc"] + 0.05
    assert "time of day alone" in as_svg(study_chart(study))


def test_the_shipped_network_ranks_fresh_simulated_lows(examples):
    result = evaluate(examples)
    assert result.table["macro_auc"][0] > 0.85
    assert "confident" in as_svg(study_chart(result))


def test_too_few_lows_or_people_are_refused(examples):
    with pytest.raises(InputError, match="too few labelled lows"):
        evaluate(examples[:12])
    with pytest.raises(InputError, match="too few people"):
        examples.require_enough(people=21)
