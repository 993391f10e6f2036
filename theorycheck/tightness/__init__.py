"""How tight a bound is: the largest left / right that the search can reach."""

from theorycheck.tightness.constant import Tightness, tightest
from theorycheck.tightness.trend import Trend, trend

__all__ = ["Tightness", "Trend", "tightest", "trend"]
