"""Real parts of a cluster, on loopback: SeaweedFS, PostgreSQL, an MLflow server and Ray nodes."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest
from ruamel.yaml import YAML

from helpers import ROOT, free_port, wait_for
from wavesweep.cluster.embedded import SWITCHES, environment
from wavesweep.tracking import client

BIN = Path(sys.executable).parent


def program(name):
    if not (path := shutil.which(name, path=f"{ROOT / '.parts/bin'}:{os.environ['PATH']}")):
        pytest.skip(f"{name} is absent; `make parts` installs it")
    return path


def rendered(overlay):
    """The manifests by kind and name."""
    command = [program("kubectl"), "kustomize", ROOT / "infra/kubernetes/overlays" / overlay]
    documents = YAML(typ="safe").load_all(subprocess.check_output(command))
    return {(each["kind"], each["metadata"]["name"]): each for each in documents}


def pod_of(kind, name):
    return rendered("cpu")[kind, name]["spec"]["template"]["spec"]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(arguments, log, is_ready, **options):
    with (
        log.open("a") as output,
        psutil.Popen(list(map(str, arguments)), stdout=output, stderr=output, **options) as process,
    ):
        try:
            wait_for(lambda: process.poll() is not None or is_ready(), arguments[0], 180)
            assert process.poll() is None, log.read_text()
            yield process
        finally:
            with suppress(psutil.Error):
                for member in [process, *process.children(recursive=True)]:
                    with suppress(psutil.Error):
                        member.kill()


@contextmanager
def seaweedfs(folder):
    """With the manifest's own command."""
    (container,) = pod_of("StatefulSet", "bucket")["containers"]
    ports = {
        f"-{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    for part in ("master", "volume", "filer"):  # the parts find one another's gRPC ports by this rule
        ports[f"-{part}.port.grpc"] = (low := next(_port_pairs())) + 10_000
        ports[f"-{part}.port"] = low
    local = [f"-dir={folder}", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0", "-volume.minFreeSpace=0"]
    local += ["-volume.max=100", *(f"{name}={port}" for name, port in ports.items())]
    keys = {"AWS_ACCESS_KEY_ID": secrets.token_hex(8), "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16)}
    settings = keys | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['-s3.port']}", "AWS_DEFAULT_REGION": "us-east-1"}
    arguments = [program("weed"), *container["command"][1:], *container["args"], *local]
    with (
        environment(settings | {"AWS_EC2_METADATA_DISABLED": "true"}),
        running(arguments, folder / "weed.log", lambda: is_listening(ports["-s3.port"])),
    ):
        (script,) = pod_of("Deployment", "mlflow")["initContainers"][0]["args"]
        subprocess.run([sys.executable, "-c", script], check=True)
        yield


def _port_pairs():
    while True:
        port = 21_000 + secrets.randbelow(1000)
        if not is_listening(port) and not is_listening(port + 10_000):
            yield port


@contextmanager
def postgresql(log):
    """Yields the address of its databases, with the password."""
    port, password = free_port(), secrets.token_hex(16)
    user = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
    with tempfile.TemporaryDirectory() as temporary:
        folder, options = Path(temporary), {"cwd": temporary} | user
        (folder / "password").write_text(password)
        if user:
            shutil.chown(folder, **user)
        setup = [program("initdb"), "data", "-U", "wavesweep", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8"]
        subprocess.run([*setup, "--no-sync"], check=True, capture_output=True, **options)
        url = f"postgresql://wavesweep:{password}@127.0.0.1:{port}"

        def create_databases():
            command = [
                program("psql"),
                f"{url}/postgres",
                "-c",
                "CREATE DATABASE optuna",
                "-c",
                "CREATE DATABASE mlflow",
            ]
            return subprocess.run(command, capture_output=True).returncode == 0

        server = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", folder, "-F"]
        with running(server, log, create_databases, **options):
            yield url


class MlflowServer:
    """The manifest's own command. It can be stopped and started again."""

    def __init__(self, database, log):
        self.port, self.log, self._held = free_port(), log, ExitStack()
        self.url, self.database = f"http://127.0.0.1:{self.port}", database.replace("://", "+psycopg://") + "/mlflow"

    def start(self):
        (container,) = pod_of("Deployment", "mlflow")["containers"]
        local = ["--host=127.0.0.1", f"--port={self.port}"]
        settings = client.SWITCHES | {each["name"]: each.get("value", self.database) for each in container["env"]}
        arguments = [BIN / "mlflow", *container["command"][1:], *container["args"], *local]
        self._held.enter_context(running(arguments, self.log, self._answers, env=os.environ | settings))

    def stop(self):
        self._held.close()

    def _answers(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/health", trust_env=False).is_success


@contextmanager
def storage(folder):
    """All three, named in the environment as a user would name them."""
    with seaweedfs(folder), postgresql(folder / "postgres.log") as database:
        mlflow = MlflowServer(database, folder / "mlflow.log")
        with environment({"MLFLOW_TRACKING_URI": mlflow.url, "WAVESWEEP_DATABASE_URL": f"{database}/optuna"}):
            try:
                mlflow.start()
                yield mlflow
            finally:
                mlflow.stop()


class Nodes:
    """A Ray cluster that needs a token. It lives in a process of its own, since Ray reads its switches only once."""

    def __init__(self, process, address, dashboard):
        self._process, self.address, self.dashboard = process, address, dashboard

    def add(self, cpus=1, **settings):
        """Gives the node's number. Its environment holds these settings, and none of the storage's."""
        return int(self._ask("add", cpus, *(f"{name}={value}" for name, value in settings.items())))

    def lose(self, number):
        self._ask("lose", number)

    def _ask(self, *words):
        print(*words, file=self._process.stdin, flush=True)
        return self._process.stdout.readline()


@contextmanager
def ray_nodes(autoscaled=0):
    """Its head has no CPUs. Ray's own autoscaler may add up to `autoscaled` nodes of one, as local processes."""
    with tempfile.TemporaryDirectory(prefix="ws", dir="/tmp", ignore_cleanup_errors=True) as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")  # or Ray asks cloud metadata addresses where it runs
        command = [sys.executable, __file__, home, str(autoscaled)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "start_new_session": True}
        with (
            environment(SWITCHES | {"RAY_AUTH_TOKEN": secrets.token_hex(16), "RAY_TMPDIR": home}),
            psutil.Popen(command, env=os.environ | {"HOME": home}, **pipes) as process,
        ):
            try:
                yield Nodes(process, *process.stdout.readline().split())
            finally:
                for member in [*process.children(recursive=True), process]:
                    with suppress(psutil.Error):
                        member.send_signal(signal.SIGKILL)


def _autoscaling(home, most, address):
    from ray.autoscaler._private.fake_multi_node.node_provider import FAKE_HEAD_NODE_ID, FakeMultiNodeProvider

    os.environ.update(dict.fromkeys(["RAY_CLOUD_INSTANCE_ID", "RAY_OVERRIDE_NODE_ID_FOR_TESTING"], FAKE_HEAD_NODE_ID))
    os.environ.update({"RAY_FAKE_CLUSTER": "1", "RAY_enable_autoscaler_v2": "1"})
    worker = {"resources": {"CPU": 1, "object_store_memory": 10**8}, "node_config": {}, "max_workers": most}
    # As an external provider, since the wheel lacks the defaults that its own name would load.
    provider = {"type": "external", "module": f"{FakeMultiNodeProvider.__module__}.FakeMultiNodeProvider"}
    provider |= {"use_node_id_as_ip": True, "launch_multiple": True}
    provider |= dict.fromkeys(["disable_node_updaters", "disable_launch_config_check"], True)
    config = {
        "cluster_name": "test",
        "provider": provider | {"head_node_id": FAKE_HEAD_NODE_ID, "gcs_address": address},
        "available_node_types": {
            "ray.head.default": {"resources": {}, "node_config": {}, "max_workers": 0},
            "worker": worker,
        },
        "head_node_type": "ray.head.default",
        "max_workers": most,
        "auth": {},
        "cluster_synced_files": [],
        "file_mounts": {},
        "idle_timeout_minutes": 10,
        **{f"{kind}_commands": [] for kind in ("setup", "head_setup", "worker_setup", "initialization")},
        **{f"{kind}_start_ray_commands": [] for kind in ("head", "worker")},
    }
    Path(home, "autoscaling.yaml").write_text(json.dumps(config))
    return f"{home}/autoscaling.yaml"


def _run_nodes(home, autoscaled):
    from ray.cluster_utils import Cluster

    replies, port = os.fdopen(os.dup(1), "w", buffering=1), free_port()
    os.dup2(2, 1)
    sizes = {"object_store_memory": 200 * 2**20, "num_gpus": 0}
    head = {"num_cpus": 0, "include_dashboard": True, "dashboard_host": "127.0.0.1", "dashboard_port": port}
    if autoscaled:
        head |= {"gcs_server_port": free_port(), "no_monitor": False}
        head["autoscaling_config"] = _autoscaling(home, autoscaled, f"127.0.0.1:{head['gcs_server_port']}")
    cluster, nodes = Cluster(True, head_node_args=head | sizes | {"dashboard_agent_listen_port": free_port()}), []
    print(cluster.address, f"http://127.0.0.1:{port}", file=replies)
    for name in [each for each in os.environ if each.startswith(("AWS_", "WAVESWEEP_DATABASE", "MLFLOW_TRACKING"))]:
        del os.environ[name]
    for order, number, *settings in map(str.split, sys.stdin):
        if order == "add":
            own = dict(each.split("=", 1) for each in settings) | {"WAVESWEEP_CACHE": f"{home}/cache{len(nodes)}"}
            with environment(own):
                nodes.append(cluster.add_node(num_cpus=int(number), **sizes))
        else:
            cluster.remove_node(nodes[int(number)], allow_graceful=False)
        print(len(nodes) - 1, file=replies)


if __name__ == "__main__":
    _run_nodes(sys.argv[1], int(sys.argv[2]))
