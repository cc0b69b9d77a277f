"""A bundle as an MLflow model."""

import hashlib
import tempfile
import warnings
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

import mlflow.pyfunc
import numpy as np
from mlflow import MlflowClient
from mlflow.entities import LoggedModelOutput
from mlflow.models import Model, ModelSignature
from mlflow.types import Schema, TensorSpec

from wavesweep.bundle.manifest import Manifest
from wavesweep.core.folder import Folder

BUNDLE_TAG = "wavesweep.bundle"
MODEL_NAME = "model"
# wavesweep's own code goes with the model, since no package index holds it.
REQUIREMENTS = (
    *("mlflow", "torch", "torchaudio", "torchvision", "timm", "numpy", "scipy", "av", "soxr"),
    *("pydantic", "safetensors", "pyarrow", "platformdirs", "rich"),
)


def log_bundle(client: MlflowClient, experiment_id: str, run_id: str, bundle: Folder, tags: Mapping[str, str]) -> str:
    """The logged model's id. The same bundle is logged only once."""
    digest = hashlib.sha256(b"".join(bundle.read(name) for name in bundle.names())).hexdigest()
    for logged in client.search_logged_models([experiment_id], f"tags.`{BUNDLE_TAG}` = '{digest}'"):
        if str(logged.status) == "READY":
            return logged.model_id
        client.delete_logged_model(logged.model_id)  # a kill cut it short

    manifest = Manifest.read(bundle)
    requirements = [*REQUIREMENTS, *["transformers"] * (manifest.encoder["kind"] == "pretrained")]
    params = {name: str(value) for name, value in manifest.origin.items()}
    logged = client.create_logged_model(experiment_id, MODEL_NAME, run_id, {**tags, BUNDLE_TAG: digest}, params)
    with tempfile.TemporaryDirectory() as folder, bundle.on_disk() as files:
        warnings.filterwarnings("ignore", ".*An input example was not provided")  # it would be a second of samples
        mlflow.pyfunc.save_model(
            folder,
            loader_module="wavesweep.tracking.pyfunc",
            data_path=str(files),
            code_paths=[str(Path(__file__).parents[1])],
            mlflow_model=Model(run_id=run_id, model_id=logged.model_id, artifact_path=logged.artifact_location),
            signature=ModelSignature(outputs=Schema([TensorSpec(np.dtype(np.float32), (-1, len(manifest.classes)))])),
            pip_requirements=[f"{name}=={version(name).partition('+')[0]}" for name in requirements],
            metadata=manifest.model_dump(include={"classes", "input", "sample_rate", "samples"}),
        )
        client.log_model_artifacts(logged.model_id, folder)
    client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, 0)])
    client.finalize_logged_model(logged.model_id, "READY")
    return logged.model_id


def bundle_in(model_folder: str) -> Folder:
    return Folder.local(Path(model_folder, Model.load(model_folder).flavors["python_function"]["data"]))
