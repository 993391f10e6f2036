"""`python -m benchmarks [NAME ...]` runs the named benchmarks, or all of them.

A benchmark is a module here with a `main()` that prints its figures.
"""

import pkgutil
import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    known = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    for name in sys.argv[1:] or [name for name in known if name != "__main__"]:
        if main := getattr(import_module(f"benchmarks.{name}"), "main", None):
            print(f"\n## {name}\n", flush=True)
            main()
