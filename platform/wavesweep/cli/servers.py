"""Commands that listen on a port."""

import os
from contextlib import suppress
from typing import Annotated

import typer

from wavesweep.cli.options import OUT, Out, Port, Sets, overrides
from wavesweep.core.errors import InputError
from wavesweep.core.ports import require_free_port


def serve(
    out: Out = OUT,
    host: Annotated[str, typer.Option(metavar="H", help="Any but loopback needs WAVESWEEP_TOKEN.")] = "127.0.0.1",
    port: Port = 8000,
    sets: Sets = None,
    fused: Annotated[bool, typer.Option("--fused", help="Run both halves in this process, with no Ray.")] = False,
) -> None:
    """Serve every promoted model over HTTP, and take up promotions and rollbacks."""
    from wavesweep.core.document import Document
    from wavesweep.core.validation import validated
    from wavesweep.core.workspace import open_workspace
    from wavesweep.serving.settings import ServingSettings

    document = Document.of({}, "--set")
    for key, value in overrides(sets).items():
        document.set(key, value, f"--set {key}")
    settings = validated(ServingSettings, document.values, document, ())
    from wavesweep.serving import server

    with suppress(KeyboardInterrupt):
        server.serve(open_workspace(out), host, port, settings, fused)


def ui(out: Out = OUT, port: Port = 5000) -> None:
    """Open MLflow's pages on the workspace."""
    from wavesweep.core.workspace import open_workspace
    from wavesweep.tracking.client import has_store
    from wavesweep.tracking.ui import become_mlflow_server

    workspace = open_workspace(out)
    if os.environ.get("MLFLOW_TRACKING_URI", "").startswith("http"):
        print("MLFLOW_TRACKING_URI names a server that has these runs. Open that address in a browser.")
        return
    if not has_store(workspace):
        raise InputError(f"{workspace}: holds no runs yet. Run a study first, or give --out.")
    require_free_port("127.0.0.1", port)
    address = f"http://127.0.0.1:{port}/#/experiments?workflowType=machine_learning"
    print(f"MLflow is starting at {address} (Ctrl-C stops it).", flush=True)
    become_mlflow_server(workspace, port)
