"""Every benchmark, one after another: xvfb-run python tests/benchmarks/everything.py"""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    for name in (
        "linear",
        "families",
        "forest",
        "explaining",
        "reading",
        "taking_away",
        "window",
        "sweep",
        "limits",
        "executable",
        "trust",
    ):
        print(f"\n## {name}\n", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=False)
