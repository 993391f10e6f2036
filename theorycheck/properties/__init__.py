"""The catalogue of theorems. A wheel holds its files here; a checkout, in `properties/`."""

from pathlib import Path

_checkout = Path(__file__).parents[2]
if (_checkout / "pyproject.toml").is_file():
    __path__.append(str(_checkout / "properties"))
