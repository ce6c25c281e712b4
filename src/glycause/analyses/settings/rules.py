"""The guard rails, as lists of named rules. Each says why a setting is kept, or else nothing.

`decide` goes through them in the order in which they stand here, and nothing overrides them.
Repeated lows are evidence enough for less insulin, as the rules that ask for evidence say.
"""

from collections.abc import Callable, Iterator, Sequence
from math import floor
from typing import NamedTuple

from glycause.analyses.consensus import LOW, VERY_LOW
from glycause.analyses.replays import Replayed
from glycause.analyses.settings.lows import LowsAfter
from glycause.analyses.settings.regimen import BASAL, CARB_RATIO, Setting
from glycause.record import Unit

LARGEST_STEP, STEP = 0.2, 0.05
"""Of a setting and of its insulin alike. Changes are whole multiples of the second."""
SMALLEST_NEED = 0.08
FEWEST_STRETCHES = 4
SURE_OF_MORE, SURE_OF_LESS, SURE_AFTER_LOWS = 1.3, 1.65, 1.3
"""Standard deviations by which the need must differ from none."""
MOST_LOW, MOST_VERY_LOW = 4.0, 1.0
"""Percent of time: the consensus targets (Battelino et al. 2019)."""
MARGIN, MARGIN_OF_PUMP = 10, 30
"""mg/dL over the target within which a stretch ends well unaided. An automated pump helps with
every meal, however well it is covered."""
MOST_NEW_LOWS, MOST_NEW_LOWS_IN_ALL = 0.5, 1.0
"""Points of time low that more insulin may add in a replay: for one setting, and for all."""
LOW_WEIGHT = 3
"""More insulin must save so many times as much time high as it adds time low."""
PATTERN, REPEATED = 3, 4
"""Days in a fortnight with a low after the same insulin: too many to give more of it, and enough to
give less on their evidence alone."""
HEADED_OFF = 5
"""The same for days on which food was taken against a low, which is less sure."""
FOR_LOWS, FOR_LOWS_ALONE = -0.1, "repeated_lows"
"""The least step that is taken for repeated lows, and the name of that rule."""
NEAR_LOW = 90
"""mg/dL. Ending under this calls for less insulin even before there are lows."""
HABIT = 0.5
"""The share of meals with a late bolus or none at which that comes before their ratio."""
MOVED, WITHHELD = 0.08, 0.15
"""Shares of a setting's insulin: a change already made, and a gap between programmed and taken."""


class Assessment(NamedTuple):
    """All that is known of one setting."""

    setting: Setting
    need: float
    standard_error: float
    """The share of further insulin that it needs, and the standard deviation of that."""
    stretches: int
    end: float
    """How many stretches tested it, and the median mg/dL at which the sensor saw them end."""
    unaided: float
    """Where they would have ended without corrections, and a pump's further insulin."""
    target: float
    below_70: float
    below_54: float
    """Percent of the whole period."""
    lows: LowsAfter
    late_or_missed: float
    """The share of its meals with a late bolus, or none."""
    moved: float
    """The share by which its insulin has already changed in the period."""
    automated: bool
    replay: Callable[[float], Replayed]
    """What a further share of its insulin would have done."""
    unit: Unit
    deferral: str = ""
    """What must be seen to before any more insulin, if something must."""
    by_fasts: bool = True
    """Whether all of its stretches are fasts."""
    in_use: float | None = None
    programmed: float | None = None
    """The setting as the doses show it and as the device has it, in U/h, g/U or mg/dL per U."""

    @property
    def is_judged(self) -> bool:
        return not set_by_the_pump(self) and self.stretches >= FEWEST_STRETCHES

    @property
    def withheld(self) -> float:
        """The share of its programmed insulin that was not taken."""
        if not (self.in_use and self.programmed):
            return 0.0
        return 1 - self.setting.insulin(self.in_use / self.programmed)

    @property
    def has_lows(self) -> bool:
        return self.below_70 >= MOST_LOW or self.below_54 >= MOST_VERY_LOW

    @property
    def causes_lows(self) -> bool:
        """Treated lows end in range, so its own stretches can miss what the lows show.

        Either it is named as their cause, and stretches do not speak against that; or they follow
        it, and all stretches together point to too much of its kind of insulin.
        """
        named = self.lows.caused >= REPEATED and self.need < self.standard_error
        likely = self.lows.days >= REPEATED and self.need < -SURE_AFTER_LOWS * self.standard_error
        return self.has_lows and (named or likely)

    @property
    def wanted(self) -> float:
        """The share of further insulin that the stretches and the lows call for."""
        return min(self.need * self.is_judged, FOR_LOWS) if self.causes_lows else self.need


class Decision(NamedTuple):
    factor: float
    rule: str
    words: str = ""


# No change either way


def set_by_the_pump(case: Assessment) -> str | None:
    if case.automated and case.setting.kind != CARB_RATIO:
        return "The automated pump adjusts this insulin itself, so only carb ratios are reviewed."
    return None


def too_few_stretches(case: Assessment) -> str | None:
    if case.stretches < FEWEST_STRETCHES and not case.causes_lows:
        return f"That is too little to judge by: {FEWEST_STRETCHES} are needed."
    return None


def unclear(case: Assessment) -> str | None:
    less = SURE_AFTER_LOWS if case.has_lows and case.lows.days else SURE_OF_LESS
    least = max(SMALLEST_NEED, case.standard_error * (SURE_OF_MORE if case.need > 0 else less))
    if abs(case.need) < least and not case.causes_lows:
        return "There is no clear sign that it is off."
    return None


def just_changed(case: Assessment) -> str | None:
    too_little_a_cut = case.wanted < 0 and case.lows.recent
    if abs(case.moved) >= MOVED and case.moved * case.wanted > 0 and not too_little_a_cut:
        way = "up" if case.wanted > 0 else "down"
        return f"Its insulin has lately gone {way} already, and that needs time to show."
    return None


EITHER_WAY = (set_by_the_pump, too_few_stretches, unclear, just_changed)


# No more insulin


def something_else_first(case: Assessment) -> str | None:
    return case.deferral or None


def lows_first(case: Assessment) -> str | None:
    return f"Lows come first. {time_low(case)}" if case.has_lows else None


def time_low(case: Assessment) -> str:
    level, share = (LOW, case.below_70) if case.below_70 >= MOST_LOW else (VERY_LOW, case.below_54)
    return f"Glucose was under {case.unit.text(level)} for {share:.1f}% of the time."


def leads_into_lows(case: Assessment) -> str | None:
    if case.lows.recent or case.lows.days >= PATTERN:
        lows = f"a low on {case.lows.days} days" if case.lows.days > 1 else "a recent low"
        return f"It led into {lows}, so more insulin is not suggested."
    return None


def eats_to_stay_up(case: Assessment) -> str | None:
    if case.lows.headed_off >= HEADED_OFF:
        return f"Food seems to have headed off a low after it on {case.lows.headed_off} days."
    return None


def habit_first(case: Assessment) -> str | None:
    if case.late_or_missed >= HABIT:
        return (
            f"The bolus was late or missing at {case.late_or_missed:.0%} of these meals. A "
            "bolus before eating comes before a larger one."
        )
    return None


def not_taken(case: Assessment) -> str | None:
    if case.withheld >= WITHHELD:
        return f"The doses taken were {case.withheld:.0%} smaller than the programmed value gives."
    return None


def ends_well(case: Assessment) -> str | None:
    over = MARGIN_OF_PUMP if case.automated else MARGIN
    if case.end < case.target - 2 * MARGIN or case.unaided <= case.target + over:
        return "That is not high enough to call for more insulin."
    return None


def no_room(case: Assessment) -> str | None:
    if not any(_steps(case)):
        return "In a replay, even a little more insulin brings too many lows for what it saves."
    return None


NO_MORE = (
    *(something_else_first, lows_first, leads_into_lows, eats_to_stay_up),
    *(habit_first, not_taken, ends_well, no_room),
)


# No less insulin


def nothing_to_prevent(case: Assessment) -> str | None:
    """Less insulin costs time high, so it takes lows, or stretches that end close to one."""
    days = PATTERN if case.has_lows else REPEATED
    repeated = case.lows.days >= days or case.lows.headed_off >= HEADED_OFF
    if case.end >= (case.target if repeated else NEAR_LOW) and not case.causes_lows:
        return "That is not low enough to call for less insulin."
    return None


NO_LESS = (nothing_to_prevent,)


def decide(case: Assessment) -> Decision:
    """The factor on the setting: 1 if any rule says so, and else a step no larger than the need."""
    more = case.wanted > 0
    for rule in (*EITHER_WAY, *(NO_MORE if more else NO_LESS)):
        if words := rule(case):
            return Decision(1.0, rule.__name__, words)
    rule = "too_little" if more else FOR_LOWS_ALONE if case.causes_lows else "too_much"
    return Decision(next(_steps(case)), rule)


def decide_all(
    cases: Sequence[Assessment], new_lows: Callable[[dict[Setting, float]], float]
) -> list[Decision]:
    """As `decide`, but no rise goes with a cut for lows, and rises must be safe together.

    While they are not, the one that adds most lows goes down a step. `new_lows` gives the points of
    time low that a replay adds, from the further share of each setting's insulin.
    """
    if any(case.lows.recent and _share(case, decide(case).factor) < 0 for case in cases):
        deferral = "Lows come first, and another setting is to be eased for them."
        cases = [case._replace(deferral=case.deferral or deferral) for case in cases]
    decisions = {case: decide(case) for case in cases}
    while True:
        shares = {case: _share(case, decision.factor) for case, decision in decisions.items()}
        rises = {case: share for case, share in shares.items() if share > 0}
        together = {case.setting: share for case, share in rises.items()}
        if not rises or new_lows(together) <= MOST_NEW_LOWS_IN_ALL:
            return list(decisions.values())
        worst = max(rises, key=lambda case: case.replay(rises[case]).lows)
        smaller = (each for each in _steps(worst) if _share(worst, each) < rises[worst])
        if factor := next(smaller, None):
            decisions[worst] = decisions[worst]._replace(factor=factor)
        else:
            words = "With the other changes, more insulin here brings lows in a replay."
            decisions[worst] = Decision(1.0, "no_room_together", words)


def _share(case: Assessment, factor: float) -> float:
    return case.setting.insulin(factor) - 1


def _steps(case: Assessment) -> Iterator[float]:
    """The factors that go the way of the need, no further, and into no lows; the largest first."""
    up = (case.wanted > 0) == (case.setting.kind == BASAL)
    factors = [
        round(1 + (STEP if up else -STEP) * n, 2) for n in range(floor(LARGEST_STEP / STEP), 0, -1)
    ]
    most = min(abs(case.wanted) + STEP / 2, LARGEST_STEP) + 1e-9
    for factor in factors:
        share = _share(case, factor)
        if abs(share) <= most and (share < 0 or _is_worth_it(case.replay(share))):
            yield factor


def _is_worth_it(rise: Replayed) -> bool:
    return rise.lows <= min(MOST_NEW_LOWS, -rise.highs / LOW_WEIGHT)
