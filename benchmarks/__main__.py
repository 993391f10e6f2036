"""`python -m benchmarks [NAME ...]` runs the named benchmarks, or all of them.

A benchmark is a module here with a `main()` that prints its figures. Each gets a process of its
own, since a child's peak memory starts from its parent's.
"""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    for name in sys.argv[1:] or [x.stem for x in modules if "\ndef main(" in x.read_text()]:
        print(f"\n## {name}\n", flush=True)
        subprocess.run(
            [sys.executable, "-c", f"from benchmarks.{name} import main; main()"], check=True
        )
