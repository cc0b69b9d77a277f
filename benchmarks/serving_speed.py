"""Requests a second and p99 under wrk, on the same cores: `serving_speed.py WORKSPACE NAME CLIP [APP...]`.

NAME is the only promoted model in WORKSPACE.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from harness import answering

PORT, SECONDS = 8123, 10
SCRIPT = """
wrk.method = "POST"
wrk.body = io.open(os.getenv("CLIP"), "rb"):read("*a")
function done(summary, latency)
  local errors = summary.errors
  io.stderr:write(string.format("%6.0f a second, p99 %6.1f ms, %d errors", summary.requests / summary.duration * 1e6,
    latency:percentile(99) / 1000, errors.status + errors.timeout + errors.read + errors.connect))
end
"""

workspace, name, clip = Path(sys.argv[1]).absolute(), sys.argv[2], Path(sys.argv[3]).absolute()
plain = [sys.executable, Path(__file__).with_name("plain_serve.py"), PORT]
ours = [Path(sys.executable).with_name("wavesweep"), "serve", "--out", workspace, "--port", PORT]
apps = {"empty": plain, "plain": [*plain, workspace / name / "best"], "split": ours, "fused": [*ours, "--fused"]}
url = f"http://127.0.0.1:{PORT}/v1/models/{name}/predict"

with tempfile.NamedTemporaryFile("w") as script:
    script.write(SCRIPT)
    script.flush()

    def wrk(connections: int, seconds: int) -> str:
        command = ["env", f"CLIP={clip}", "wrk", "-t1", f"-c{connections}", f"-d{seconds}", "-s", script.name, url]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr

    for app in sys.argv[4:] or apps:
        with answering(apps[app], url, clip.read_bytes()):
            wrk(8, 3)
            for connections in (1, 8, 64):
                print(f"{app:6}{connections:3} connections: {wrk(connections, SECONDS)}", flush=True)
