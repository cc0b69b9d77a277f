"""Encode where the microphone is, and send only the code: `python client.py http://HOST:8000 MODEL FILE...`.

It needs neither torch nor Ray. From the checkout:

    pip install -r serving/requirements.txt && pip install --no-deps .
"""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from wavesweep.bundle.codes import pack_code
from wavesweep.bundle.graph import Graph
from wavesweep.bundle.pipeline import Pipeline, Recording
from wavesweep.core.errors import RunError, WavesweepError

ATTEMPTS = 3
STALE = 409


class Client:
    def __init__(
        self, url: str, model: str, token: str | None = None, encoder: Path | None = None, half_code: bool = False
    ) -> None:
        """`encoder` is an exported encoder.onnx to begin with. By default the service's is fetched."""
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._http = httpx.Client(base_url=f"{url.rstrip('/')}/v1/models/{quote(model)}", headers=headers, timeout=90)
        self._precision = "float16" if half_code else "float32"
        self._use(encoder.read_bytes() if encoder else self._fetch())

    def predict(self, recording: Recording, sample_rate: int | None = None) -> dict[str, Any]:
        """`label`, `scores` and `version`, for an audio file or for mono float samples at `sample_rate`."""
        sample_rate = sample_rate or self._pipeline.spec.sample_rate  # a newer encoder's may differ
        for _ in range(ATTEMPTS):
            code = self._pipeline.encode(self._pipeline.read(recording, sample_rate))
            reply = self._http.post("classify", content=pack_code(code, self._pipeline.spec, self._precision))
            if reply.status_code != STALE:
                break
            self._use(self._fetch())
        return _checked(reply).json()

    def _fetch(self) -> bytes:
        return _checked(self._http.get("encoder")).content

    def _use(self, content: bytes) -> None:
        graph = Graph(content)
        self._pipeline = Pipeline(graph.spec, graph, classifier=graph)  # only its encoder is ever called


def _checked(reply: httpx.Response) -> httpx.Response:
    if not reply.is_success:
        raise RunError(f"{reply.url} answered {reply.status_code}: {reply.text[:500]}")
    return reply


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Encode here, and classify on a service. WAVESWEEP_TOKEN is its token."
    )
    parser.add_argument("url")
    parser.add_argument("model")
    parser.add_argument("files", nargs="+")
    parser.add_argument("--encoder", type=Path, help="An exported encoder.onnx to begin with.")
    parser.add_argument("--half-code", action="store_true", help="Send the code in float16.")
    given = parser.parse_args()
    try:
        client = Client(given.url, given.model, os.environ.get("WAVESWEEP_TOKEN"), given.encoder, given.half_code)
        for file in given.files:
            print(json.dumps({"file": file} | client.predict(file)))
    except (WavesweepError, httpx.HTTPError, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
