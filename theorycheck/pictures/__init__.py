"""Pictures of MDPs, of answers, and of algorithms against their bounds.

Each is a matplotlib `Figure` that pyplot knows nothing of. Matplotlib is imported on first use.
"""

from theorycheck.pictures.answers import figure_of
from theorycheck.pictures.files import check_destination, save, svg
from theorycheck.pictures.illustrations import curves
from theorycheck.pictures.states import diagram

__all__ = ["check_destination", "curves", "diagram", "figure_of", "save", "svg"]
