"""Load with a promotion, a rollback and a tenth of the requests malformed: `serving_soak.py DATA [MINUTES]`.

Each answer is checked against torch's, for the version that it names.
"""

import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from harness import answering, proportional_bytes

import wavesweep
from wavesweep.data.files import audio_files

PORT, CONNECTIONS, CLIPS, TOLERANCE = 8124, 8, 200, 1e-3
URL = f"http://127.0.0.1:{PORT}/v1/models/soak/"
COMMAND = Path(sys.executable).with_name("wavesweep")

data, seconds = Path(sys.argv[1]), 60 * float(sys.argv[2] if len(sys.argv) > 2 else 10)
files = [data / path for path in random.Random(0).sample(audio_files(data), CLIPS)]
bodies = [file.read_bytes() for file in files]


def ask(seed: int) -> Counter[str]:
    chance, seen = random.Random(seed), Counter()
    with httpx.Client(base_url=URL, trust_env=False, timeout=60) as http:
        while time.monotonic() < start + seconds:
            clip = chance.randrange(CLIPS)
            if chance.random() < 0.1:
                broken = chance.choice([b"", chance.randbytes(2000), bodies[clip][:30]])
                reply = http.post(chance.choice(["predict", "encode", "classify"]), content=broken)
                seen["malformed, refused" if reply.is_client_error else "MALFORMED, NOT REFUSED"] += 1
            elif (reply := http.post("predict", content=bodies[clip])).is_success:
                answer = reply.json()
                gap = max(abs(answer["scores"][k] - v) for k, v in expected[answer["version"]][clip].items())
                seen[f"right, from version {answer['version']}" if gap < TOLERANCE else "WRONG"] += 1
            else:
                seen["FAILED"] += 1
    return seen


with tempfile.TemporaryDirectory() as out:
    study = {"name": "soak", "classifier": {"kind": "tc_resnet"}, "confirm": {"finalists": 0, "test": False}}
    study |= {"encoder": {"kind": "logmel", "bands": {"grid": [32, 40]}}, "search": {"trials": 2}}
    wavesweep.run_study(study, data, out, {"training.epochs": 1})
    models = [wavesweep.load_model(Path(out, f"soak/trials/{trial}")) for trial in range(2)]
    expected = {version: [model.predict(file).scores for file in files] for version, model in enumerate(models, 1)}
    wavesweep.promote("soak", out, trial=0)
    changes = {3: ["promote", "soak", "--trial", "1", "--force"], 6: ["rollback", "soak"]}

    with (
        answering([COMMAND, "serve", "--out", out, "--port", PORT], f"{URL}predict", bodies[0]) as server,
        ThreadPoolExecutor(CONNECTIONS) as pool,
    ):
        start = time.monotonic()
        results = pool.map(ask, range(CONNECTIONS))
        for tenth in range(1, 11):
            time.sleep(max(0, start + seconds * tenth / 10 - time.monotonic()))
            print(f"{tenth}/10: {proportional_bytes(server) / 1e6:,.0f} MB in all its processes", flush=True)
            if tenth in changes:
                subprocess.run([COMMAND, *changes[tenth], "--out", out], check=True)
        print(dict(sum(results, Counter())))
