"""The manifests against Kubernetes' and KubeRay's own schemas, and the image's install steps."""

import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import jsonschema
import kubernetes_validate
import pytest
from ruamel.yaml import YAML

from cluster_parts import rendered
from helpers import ROOT

pytestmark = pytest.mark.long
CRDS = Path(os.environ.get("WAVESWEEP_TEST_CRDS", ROOT.parent / "shared/kuberay-crds"))


def closed(schema):
    """Kubernetes would drop an unknown field without a word."""
    if "properties" in schema and not schema.get("x-kubernetes-preserve-unknown-fields"):
        schema["additionalProperties"] = False
    for inner in [*schema.get("properties", {}).values(), schema.get("items"), schema.get("additionalProperties")]:
        if isinstance(inner, dict):
            closed(inner)
    return schema


@pytest.fixture(scope="module")
def validate():
    if not CRDS.is_dir():
        pytest.skip("KubeRay's CRDs are absent; WAVESWEEP_TEST_CRDS names their folder")
    import yaml  # its C loader takes a second for these files, and ruamel's a minute

    crds = [yaml.load(file.read_text(), yaml.CSafeLoader)["spec"] for file in CRDS.glob("ray.io_*.yaml")]
    schemas = {crd["names"]["kind"]: closed(crd["versions"][0]["schema"]["openAPIV3Schema"]) for crd in crds}

    def check(manifest):
        if manifest["apiVersion"] == "ray.io/v1":
            jsonschema.Draft4Validator(schemas[manifest["kind"]]).validate(manifest)
        else:
            kubernetes_validate.validate(manifest, "1.34", strict=True)

    return check


def everywhere(value, key):
    if isinstance(value, dict):
        yield from [value[key]] if key in value else []
        value = list(value.values())
    for inner in value if isinstance(value, list) else []:
        yield from everywhere(inner, key)


@pytest.mark.parametrize(("overlay", "tag"), [("cpu", "cpu"), ("gpu", "cuda")])
def test_the_manifests_are_valid_closed_and_complete(overlay, tag, validate):
    manifests = list(rendered(overlay).values())
    made = list(YAML(typ="safe").load_all(subprocess.check_output(["sh", ROOT / "infra/kubernetes/secrets.sh"])))
    secrets = {each["metadata"]["name"]: each["stringData"] for each in made if each["kind"] == "Secret"}
    for manifest in manifests + made:
        validate(manifest)

    assert {image for image in everywhere(manifests, "image") if "wavesweep" in image} == {f"wavesweep:{tag}"}
    assert all(each["key"] in secrets[each["name"]] for each in everywhere(manifests, "secretKeyRef"))
    assert {each["name"] for each in everywhere(manifests, "secretRef")} <= set(secrets)
    assert list(everywhere(manifests, "authOptions")) == [{"mode": "token", "secretName": "ray-token"}] * 2
    assert set(everywhere(manifests, "rayVersion")) == {version("ray")}
    assert all(each["resources"]["requests"] for pod in everywhere(manifests, "containers") for each in pod)
    assert list(everywhere(manifests, "runAsNonRoot")) == [True] * len(list(everywhere(manifests, "containers")))
    assert not re.search("LoadBalancer|NodePort|hostPort|'kind': 'Ingress'", str(manifests))
    assert len(list(everywhere(manifests, "nvidia.com/gpu"))) == (overlay == "gpu")


@pytest.mark.parametrize("name", [("RayCluster", "studies"), ("Deployment", "mlflow")])
def test_an_unknown_field_is_rejected(name, validate):
    manifest = rendered("cpu")[name]
    next(everywhere(manifest, "containers"))[0]["imagee"] = "misspelt"
    with pytest.raises(Exception, match="imagee"):
        validate(manifest)


@pytest.mark.skipif("WAVESWEEP_TEST_INSTALL" not in os.environ, reason="needs a package index: `make test-image`")
def test_the_dockerfiles_install_steps_work_in_a_clean_environment(tmp_path):
    steps = (ROOT / "infra/Dockerfile").read_text().split("\nFROM ")[1]
    for *sources, target in map(str.split, re.findall(r"^COPY (.*)", steps, re.MULTILINE)):
        for source in sources:
            (tmp_path / "source" / target).mkdir(parents=True, exist_ok=True)
            if (ROOT / source).is_dir():
                shutil.copytree(ROOT / source, tmp_path / "source" / target, dirs_exist_ok=True)
            else:
                shutil.copy(ROOT / source, tmp_path / "source" / target)
    (install,) = re.findall(r"^RUN (.*)", steps, re.MULTILINE)
    python = Path(sys.base_prefix, "bin")
    settings = {"TORCH": os.environ["WAVESWEEP_TEST_INSTALL"], "PATH": f"{python}:{os.defpath}"}

    install = install.replace("/opt/wavesweep", str(tmp_path / "env"))
    subprocess.run(install, shell=True, cwd=tmp_path / "source", env=os.environ | settings, check=True)
    shutil.rmtree(tmp_path / "source")

    subprocess.run([tmp_path / "env/bin/python", "-c", "import boto3, psycopg"], check=True)
    assert b"16 trials" in subprocess.check_output([tmp_path / "env/bin/wavesweep", "check", "sfc_curves"])
    shutil.rmtree(tmp_path / "env")
