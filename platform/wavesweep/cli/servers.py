"""Commands that listen on a port."""

import os
from contextlib import ExitStack, suppress
from typing import Annotated

import typer

from wavesweep.cli.options import OUT, Out, Port
from wavesweep.core.errors import InputError
from wavesweep.core.ports import require_free_port


def serve(
    out: Out = OUT,
    host: Annotated[str, typer.Option(metavar="H", help="Any but loopback needs WAVESWEEP_TOKEN.")] = "127.0.0.1",
    port: Port = 8000,
) -> None:
    """Serve every promoted model over HTTP."""
    from wavesweep.core.workspace import open_workspace
    from wavesweep.tracking.registry import champions, fetched

    workspace = open_workspace(out)
    if not (promoted := champions(workspace)):
        raise InputError(f"{workspace}: no model is promoted. Run wavesweep promote NAME first, or give --out.")
    from wavesweep.serving.server import serve_forever

    with ExitStack() as stack, suppress(KeyboardInterrupt):
        bundles = {each.name: (each.version, stack.enter_context(fetched(workspace, each))) for each in promoted}
        serve_forever(bundles, host, port)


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
