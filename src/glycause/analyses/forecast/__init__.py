"""Where glucose is heading in the next two hours."""

from glycause.analyses.forecast.incremental import ForecastStep, advance
from glycause.analyses.forecast.predict import forecast_glucose
from glycause.analyses.forecast.result import Forecast

__all__ = ["Forecast", "ForecastStep", "advance", "forecast_glucose"]
