"""Requests a second and p99 under wrk, on the same cores: `serving_speed.py WORKSPACE NAME CLIP`.

NAME is the only promoted model in WORKSPACE. All the apps run at once and take turns, since a machine's speed drifts.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from harness import answering

FIRST_PORT, ROUNDS, SECONDS = 8123, 3, 4
SCRIPT = """
wrk.method = "POST"
wrk.body = io.open(os.getenv("CLIP"), "rb"):read("*a")
function done(summary, latency)
  local errors = summary.errors
  io.stderr:write(summary.requests / summary.duration * 1e6, " ", latency:percentile(99) / 1000, " ",
    errors.status + errors.timeout + errors.read + errors.connect)
end
"""

workspace, name, clip = Path(sys.argv[1]).absolute(), sys.argv[2], Path(sys.argv[3]).absolute()
plain = [sys.executable, Path(__file__).with_name("plain_serve.py")]
ours = [Path(sys.executable).with_name("wavesweep"), "serve", "--out", workspace]
commands = {
    "empty": plain,
    "plain": [*plain, workspace / name / "best"],
    "split": [*ours, "--port"],
    "fused": [*ours, "--fused", "--port"],
}
urls = {app: f"http://127.0.0.1:{port}/v1/models/{name}/predict" for port, app in enumerate(commands, FIRST_PORT)}


def wrk(app: str, connections: int) -> list[float]:
    command = ["wrk", "-t1", f"-c{connections}", f"-d{SECONDS}", "--timeout", "10", "-s", script.name, urls[app]]
    result = subprocess.run(command, capture_output=True, text=True, check=True, env=os.environ | {"CLIP": str(clip)})
    return [float(each) for each in result.stderr.split()]


with tempfile.NamedTemporaryFile("w") as script, ExitStack() as servers:
    script.write(SCRIPT)
    script.flush()
    for port, (app, command) in enumerate(commands.items(), FIRST_PORT):
        servers.enter_context(answering([*command, port], urls[app], clip.read_bytes()))
        wrk(app, 8)
    for connections in (1, 8, 64):
        rounds = [{app: wrk(app, connections) for app in commands} for _ in range(ROUNDS)]
        for app in commands:
            rates, tails, errors = zip(*(each[app] for each in rounds), strict=True)
            rate, tail = statistics.median(rates), statistics.median(tails)
            print(
                f"{connections:2} connections, {app}: {rate:5.0f} a second, p99 {tail:6.1f} ms, {sum(errors):g} errors"
            )
