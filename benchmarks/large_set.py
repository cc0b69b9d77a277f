"""Memory while four workers train on as many generated clips as Speech Commands has. Needs 7 GB of free disk."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
from harness import proportional_bytes, watch_study, write_noise_clips, write_study

CLIPS, SAMPLES, WORKERS = 106_000, 16_000, 4


def mapped_audio(driver: psutil.Process) -> list[tuple[int, int]]:
    """For each process that maps the audio: the bytes that it sees, and its share of them."""
    found = []
    with suppress(psutil.Error):
        for process in [driver, *driver.children(recursive=True)]:
            with suppress(psutil.Error):
                found += [(each.rss, each.pss) for each in process.memory_maps() if each.path.endswith("/samples")]
    return found


with tempfile.TemporaryDirectory() as temporary:
    folder = Path(temporary)
    os.environ["WAVESWEEP_CACHE"] = str(folder / "cache")
    write_noise_clips(folder / "clips", CLIPS, SAMPLES)
    study = {
        "name": "large",
        "data": {"source": "clips"},
        "encoder": {"kind": "curve", "order": 3},
        "classifier": {"kind": "res8", "width": 0.18},
        "training": {"epochs": 1, "batch_size": 128},
        "search": {"trials": WORKERS, "workers": WORKERS},
        "confirm": {"finalists": 0},
        "resources": {"cpus": 0.5},
    }
    total = seen = held = 0
    for driver in watch_study(write_study(folder, study), folder / "runs"):
        maps = mapped_audio(driver)
        seen, held = max(seen, sum(rss for rss, _ in maps)), max(held, sum(pss for _, pss in maps))
        total = max(total, proportional_bytes(driver))

print(f"Audio as 16-bit samples:            {2 * CLIPS * SAMPLES / 1e9:.1f} GB")
print(f"Seen by the processes, added up:    {seen / 1e9:.1f} GB")
print(f"Held in memory for them:            {held / 1e9:.1f} GB")
print(f"Peak of all processes, audio too:   {total / 1e9:.1f} GB")
