"""With none of the switches set from outside, the product contacts nothing and guards what it opens."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from helpers import ROOT, save_study, tiny_study

ADDRESS = re.compile(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"')
LOOPBACK = ("127.", "::1", "::ffff:127.")


@pytest.mark.long
def test_study_ui_and_serve_stay_on_loopback_behind_a_token(tones, tmp_path):
    tools = all(map(shutil.which, ["unshare", "ip", "strace"]))
    if not tools or subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode:
        pytest.skip("needs strace, ip and the right to make a network namespace")
    # An address and a route that lead nowhere, so that Ray has something other than loopback to prefer.
    network = "ip link set lo up && ip address add 10.1.2.3/24 dev lo && ip route add default dev lo src 10.1.2.3"
    trace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg,sendmmsg", "-o", tmp_path / "trace"]
    probe = [sys.executable, ROOT / "tests/isolation_probe.py", save_study(tmp_path, tiny_study(tones))]
    bare = {name: os.environ[name] for name in ("PATH", "WAVESWEEP_CACHE")} | {"HOME": str(tmp_path)}

    result = subprocess.run(
        ["unshare", "--net", "sh", "-c", f'{network} && exec "$@"', "sh", *trace, *probe],
        env=bare | {"PYTHONPATH": str(ROOT / "tests")},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=600,
    )

    assert result.returncode == 0, result.stderr
    contacted = set(ADDRESS.findall((tmp_path / "trace").read_text()))
    assert contacted and all(address.startswith(LOOPBACK) for address in contacted), contacted
    seen = json.loads(result.stdout)
    open_to_all = [name for name, address in seen["listening"] if not address.startswith(LOOPBACK)]
    assert len(seen["listening"]) > 10
    assert all("ServeReplica" in name for name in open_to_all), open_to_all  # Ray has no switch for these
    assert seen["without_token"] == "UNAUTHENTICATED"
    assert not list(tmp_path.glob(".ray/*"))
