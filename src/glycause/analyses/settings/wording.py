"""A decision in words: what to do, what the sensor showed, and why. It names no dose."""

from glycause.analyses.settings.regimen import BASAL, CARB_RATIO
from glycause.analyses.settings.rules import (
    FOR_LOWS_ALONE,
    MARGIN,
    PATTERN,
    REPEATED,
    Assessment,
    Decision,
    leads_into_lows,
    set_by_the_pump,
    time_low,
)


def reason(case: Assessment, decision: Decision) -> str:
    lows = f"It led into a low on {_count(case.lows.days, 'day')}"
    if decision.factor == 1:
        seen = _seen(case) * (decision.rule != set_by_the_pump.__name__)
        said = decision.rule == leads_into_lows.__name__
        blamed = case.lows.days if seen else case.lows.caused
        tell = f" {lows}: tell the care team." * (blamed >= PATTERN and not said)
        return f"{seen} {decision.words}{tell}".strip()
    if decision.rule == FOR_LOWS_ALONE:
        why = "fasts and meals together point to too much of this insulin"
        if case.lows.caused >= REPEATED:
            why = f"is the likeliest cause on {case.lows.caused}"
        return f"{lows}, and {why}. {time_low(case)}"
    return (
        f"{_seen(case)} Allowing for where it began, and for other food and insulin, that "
        f"points to {'too little' if case.need > 0 else 'too much'} insulin."
        + f" {lows}."
        * bool(case.need < 0 and case.lows.days)
    )


def _seen(case: Assessment) -> str:
    unit = case.unit
    if case.setting.kind == BASAL:
        what = ("fast" if case.by_fasts else "fast or meal", "that it acted on")
    elif case.setting.kind == CARB_RATIO:
        what = ("counted meal", "with a timely bolus and no other meal for hours")
    else:
        what = ("correction", "well away from food")
    if not case.stretches:
        return f"There was no {what[0]} {what[1]}."
    helped = case.unaided > max(case.end, case.target) + MARGIN and case.need > 0
    ended = (
        f"After {_count(case.stretches, what[0])} {what[1]}, glucose typically ended at "
        f"{unit.text(case.end)}, against a target of {unit.number(case.target)}."
    )
    unaided = (
        f" Without the extra insulin given meanwhile, it is put at {unit.number(case.unaided)}."
    )
    return ended + helped * unaided


def _count(number: int, noun: str) -> str:
    return f"{number} {noun if number == 1 else noun.replace(' or', 's or') + 's'}"
