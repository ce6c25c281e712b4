"""The names of the causes."""

MISSED, LATE, SMALL = "missed_bolus", "late_bolus", "small_bolus"
REBOUND, BASAL, DELIVERY, MEAL, UNCLEAR = "rebound", "basal", "delivery", "meal", "unclear"
SPIKE = "spike"
"""A bolus that seemed to fall short, but then brought glucose well down by itself."""

DOSING_CAUSES = (MISSED, LATE, SMALL, REBOUND, BASAL, DELIVERY)
"""Those that a log of boluses tells apart."""

TITLES = {
    MISSED: "Missed bolus",
    LATE: "Late bolus",
    SMALL: "Bolus fell short",
    SPIKE: "Food outran the bolus",
    REBOUND: "Rebound from a low",
    BASAL: "Too little basal",
    DELIVERY: "Insulin did not arrive",
    MEAL: "Food",
    UNCLEAR: "Unclear",
}
