"""Wall time and peak memory of one study: `python benchmarks/study_cost.py STUDY [OPTIONS]`."""

import sys
import tempfile
import time
from pathlib import Path

from harness import proportional_bytes, watch_study

with tempfile.TemporaryDirectory() as temporary:
    start = time.monotonic()
    peak = max(proportional_bytes(driver) for driver in watch_study(sys.argv[1], Path(temporary), *sys.argv[2:]))
    print(Path(temporary, "log").read_text())
print(f"{time.monotonic() - start:.0f} s, and {peak / 1e9:.1f} GB at the peak over all processes.")
