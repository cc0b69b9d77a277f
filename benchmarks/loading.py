"""Time and memory to make one-second clips ready, first and again: `python benchmarks/loading.py CLIPS...`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import write_noise_clips

# In a process of its own. The mapped samples are left out of its memory, since the kernel can drop them at will.
LOAD = """
import sys, threading, time, psutil
start, peak = time.monotonic(), 0
def watch():
    global peak
    while True:
        memory = psutil.Process().memory_info()
        peak = max(peak, memory.rss - memory.shared)
        time.sleep(0.02)
threading.Thread(target=watch, daemon=True).start()
from wavesweep.data.load import load_dataset
from wavesweep.data.settings import DataSettings
from wavesweep.data.splits import make_partitions
settings = DataSettings(source=sys.argv[1])
make_partitions(load_dataset(settings), settings)
print(f"{time.monotonic() - start:.1f} s, {peak / 1e6:.0f} MB")
"""

for count in map(int, sys.argv[1:]):
    with tempfile.TemporaryDirectory() as temporary:
        clips = Path(temporary, "clips")
        write_noise_clips(clips, count, 16_000)
        for run in ("first", "again"):
            print(f"{count:,} clips, {run}:", end=" ", flush=True)
            environment = os.environ | {"WAVESWEEP_CACHE": f"{temporary}/cache"}
            subprocess.run([sys.executable, "-c", LOAD, clips], env=environment, check=True)
