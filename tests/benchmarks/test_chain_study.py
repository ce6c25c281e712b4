from datetime import timedelta
from itertools import islice

import numpy as np
import pytest

from benchmarks.chain_accuracy import PAST
from benchmarks.chain_study import donor, draw_donors, outbreak_days, quiet_days, signals
from benchmarks.illness_study import Course
from glycause.simulate import simulate_cohort
from glycause.simulate.region import Outbreak, draw_region
from glycause.studies.illness import infect
from tests.records import START, record_of, rows


def test_a_course_rises_holds_and_passes_off():
    record = record_of(rows("glucose", [100] * 8, step=720))
    ill = Course(24, 12, 0.2, 0, 0)(record, START + timedelta(hours=12))
    assert ill.track("glucose").value == pytest.approx([100, 100, 110, 120, 120, 110, 100, 100])


def test_a_region_drawn_from_a_pool_alerts_in_an_outbreak_and_not_without_one():
    cohort = simulate_cohort(4, 32, interval=15, watch=False)
    donors = [donor(person, lambda: infect) for person in cohort.each()]
    region, random = draw_region(2000), np.random.default_rng(0)
    whose = draw_donors([donors], 2000, random)
    ill = outbreak_days(donors, whose, region, Outbreak(0, share=0.2), 0, PAST, random)
    first, *_, last = islice(signals(region, ill, graded=True, anywhere=False), 5)
    assert (first < 365, last) == (True, 1000)
    quiet = quiet_days(donors, whose, 5, PAST, random)
    assert max(signals(region, quiet, graded=True, anywhere=True)) < 365
