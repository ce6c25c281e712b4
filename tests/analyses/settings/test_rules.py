import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glycause.analyses.replays import Replayed
from glycause.analyses.settings.lows import LowsAfter
from glycause.analyses.settings.regimen import SETTINGS
from glycause.analyses.settings.rules import Assessment, decide, decide_all
from glycause.record.units import MG_DL


def replay(lows, highs=-100):
    """In points of time for the whole of a setting's insulin again."""
    return lambda share: Replayed(*[highs * share] * 3, *[lows * share] * 3)


NIGHT, BREAKFAST = SETTINGS[0], SETTINGS[8]
TOO_LITTLE = Assessment(
    NIGHT, 0.4, 0.03, 12, 190, 210, 120, 0, 0, LowsAfter(), 0, 0, False, replay(0), MG_DL
)._replace(in_use=1.0, programmed=1.0)
OFTEN_LOW = TOO_LITTLE._replace(need=0, below_70=9, lows=LowsAfter(days=6, caused=5))
TOO_MUCH = TOO_LITTLE._replace(need=-0.4, end=80, unaided=80)
VARIED = {
    "setting": st.sampled_from(SETTINGS),
    "need": st.floats(-2, 2),
    "standard_error": st.floats(0.01, 0.3),
    "stretches": st.integers(0, 30),
    "end": st.floats(40, 400),
    "unaided": st.floats(40, 400),
    "below_70": st.floats(0, 12),
    "below_54": st.floats(0, 3),
    "lows": st.builds(LowsAfter, *[st.integers(0, 6)] * 2, st.booleans(), st.integers(0, 8)),
    "in_use": st.floats(0.7, 1.3),
    "late_or_missed": st.floats(0, 1),
    "moved": st.floats(-0.3, 0.3),
    "automated": st.booleans(),
    "replay": st.builds(replay, st.floats(0, 20), st.floats(-50, 0)),
    "deferral": st.sampled_from(["", "Test for ketones."]),
}
# Each starts as a clear case for a change, so that many get past the first rules.
cases = st.builds(
    lambda case, changes: case._replace(**dict(changes)),
    st.sampled_from([TOO_LITTLE, TOO_MUCH, OFTEN_LOW]),
    st.lists(st.one_of(st.tuples(st.just(k), v) for k, v in VARIED.items()), max_size=5),
)


def insulin(case, decision=None):
    factor = (decision or decide(case)).factor
    return factor if case.setting.kind == "basal" else 1 / factor


@settings(max_examples=400)
@given(cases)
def test_a_step_is_at_most_a_fifth_and_follows_clear_evidence(case):
    share = insulin(case) - 1
    assert 0.8 <= decide(case).factor <= 1.2
    assert abs(share) <= 0.2 + 1e-9
    assert not (share and case.automated) or case.setting.kind == "carb_ratio"
    if decide(case).rule == "repeated_lows":
        assert share < 0
        assert max(case.lows.days, case.lows.caused) >= 4
    elif share:
        assert abs(share) <= abs(case.need) + 0.025 + 1e-9
        assert share * case.need > 0
        assert case.stretches >= 4
        assert abs(case.need) > case.standard_error


@settings(max_examples=400)
@given(cases)
def test_more_insulin_needs_no_lows_no_bad_habit_and_room_in_the_replay(case):
    if (share := insulin(case) - 1) > 0:
        assert case.below_70 < 4
        assert case.below_54 < 1
        assert case.lows.days < 3
        assert (case.lows.recent, case.deferral) == (False, "")
        assert case.lows.headed_off < 5
        assert case.late_or_missed < 0.5
        assert case.withheld < 0.15
        assert case.end >= 100
        assert case.replay(share).lows <= min(0.5, -case.replay(share).highs / 3) + 1e-9


@settings(max_examples=200)
@given(cases, st.integers(1, 5), st.floats(0, 5))
def test_more_lows_never_bring_more_insulin(case, days, percent):
    lows = case.lows._replace(days=case.lows.days + days)
    worse = case._replace(lows=lows, below_70=case.below_70 + percent)
    assert insulin(worse) <= insulin(case)


@given(st.lists(cases, min_size=1, max_size=8, unique_by=lambda c: c.setting), st.floats(0, 20))
def test_rises_are_safe_together_and_no_cut_is_dropped(several, slope):
    decisions = decide_all(several, lambda shares: slope * sum(shares.values()))
    shares = [insulin(*pair) - 1 for pair in zip(several, decisions, strict=True)]
    assert slope * sum(share for share in shares if share > 0) <= 1 + 1e-9
    if any(share < 0 and case.lows.recent for share, case in zip(shares, several, strict=True)):
        assert max(shares) <= 0
    assert [share < 0 for share in shares] == [insulin(case) < 1 for case in several]


@pytest.mark.parametrize(
    ("case", "factor", "rule"),
    [
        (TOO_LITTLE, 1.2, "too_little"),
        (TOO_LITTLE._replace(setting=BREAKFAST), 0.85, "too_little"),
        (TOO_LITTLE._replace(replay=replay(4)), 1.1, "too_little"),
        (TOO_MUCH, 0.8, "too_much"),
        (TOO_MUCH._replace(setting=BREAKFAST), 1.2, "too_much"),
        (TOO_LITTLE._replace(automated=True), 1, "set_by_the_pump"),
        (TOO_LITTLE._replace(stretches=3), 1, "too_few_stretches"),
        (TOO_LITTLE._replace(standard_error=0.35), 1, "unclear"),
        (TOO_LITTLE._replace(moved=0.1), 1, "just_changed"),
        (TOO_LITTLE._replace(deferral="Test for ketones."), 1, "something_else_first"),
        (TOO_LITTLE._replace(below_54=1), 1, "lows_first"),
        (TOO_LITTLE._replace(lows=LowsAfter(1, recent=True)), 1, "leads_into_lows"),
        (TOO_LITTLE._replace(lows=LowsAfter(headed_off=5)), 1, "eats_to_stay_up"),
        (TOO_LITTLE._replace(late_or_missed=0.6), 1, "habit_first"),
        (TOO_LITTLE._replace(end=95), 1, "ends_well"),
        (TOO_LITTLE._replace(setting=BREAKFAST, automated=True, unaided=145), 1, "ends_well"),
        (TOO_LITTLE._replace(in_use=0.8), 1, "not_taken"),
        (OFTEN_LOW, 0.9, "repeated_lows"),
        (OFTEN_LOW._replace(setting=BREAKFAST, stretches=0, need=-0.4), 1.1, "repeated_lows"),
        (OFTEN_LOW._replace(moved=-0.1), 1, "just_changed"),
        (OFTEN_LOW._replace(moved=-0.1, lows=LowsAfter(6, 5, True)), 0.9, "repeated_lows"),
        (OFTEN_LOW._replace(need=0.3), 1, "lows_first"),
        (TOO_LITTLE._replace(replay=replay(20)), 1, "no_room"),
        (TOO_LITTLE._replace(replay=replay(1, -2)), 1, "no_room"),
        (TOO_MUCH._replace(end=115), 1, "nothing_to_prevent"),
    ],
)
def test_each_rule_decides_its_own_case(case, factor, rule):
    assert decide(case)[:2] == (factor, rule)
