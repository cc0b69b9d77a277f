"""The HTTP API. It loads no model, and hands each request to the halves of one."""

import asyncio
from dataclasses import dataclass
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from pydantic import BaseModel
from ray import serve
from ray.serve.exceptions import BackPressureError
from ray.serve.handle import DeploymentHandle

from wavesweep.bundle.manifest import Manifest
from wavesweep.bundle.prediction import Prediction
from wavesweep.core.errors import InputError, suggest
from wavesweep.core.spec import Input
from wavesweep.serving.codes import StaleCodeError, pack_code, unpack_code
from wavesweep.serving.guard import admit, read_body

BINARY = {"type": "string", "format": "binary"}
UPLOAD = {
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {"schema": {"type": "object", "properties": {"file": BINARY}}},
            "application/octet-stream": {"schema": BINARY},
            "text/plain": {"schema": {"type": "string"}},
        },
    }
}


class Answer(Prediction):
    version: int


class ModelInfo(BaseModel):
    name: str
    version: int
    classes: list[str]
    input: Input
    sample_rate: int
    seconds: float
    encoder: dict[str, Any]
    classifier: dict[str, Any]
    encoder_hash: str
    code_shape: tuple[int, ...]
    origin: dict[str, Any]


class ModelList(BaseModel):
    models: list[ModelInfo]


@dataclass(frozen=True)
class Served:
    version: int
    manifest: Manifest
    encoder: Any
    classifier: Any
    """Both are bound deployments at first, and handles once Serve has started them."""


async def _call(half: DeploymentHandle, argument: object) -> Any:
    try:
        result = await half.remote(argument)
    except BackPressureError as error:
        raise HTTPException(503, "Too many requests are waiting. Try again shortly.", {"Retry-After": "1"}) from error
    if isinstance(result, InputError):
        raise HTTPException(422, str(result))
    return result


def build_api(models: dict[str, Served], token: str | None) -> FastAPI:
    async def admitted(request: Request) -> None:
        admit(request, token)

    async def named(name: str) -> Served:
        if name not in models:
            raise HTTPException(404, f"No model named {name[:200]!r} is served. {suggest(name[:200], models)}")
        return models[name]

    async def answer(model: Served, code: object) -> Answer:
        return Answer(**dict(await _call(model.classifier, code)), version=model.version)

    api = FastAPI(title="wavesweep", version=version("wavesweep"), redoc_url=None)
    started = asyncio.Event()
    routes = APIRouter(prefix="/v1/models", dependencies=[Depends(admitted)])

    @api.get("/healthz")
    async def health() -> dict[str, str]:
        """200 once every promoted model can answer."""
        if not started.is_set():
            halves = [half for model in models.values() for half in (model.encoder, model.classifier)]
            try:
                async with asyncio.timeout(1):
                    for half in halves:
                        await half.ready.remote()
            except TimeoutError as error:
                raise HTTPException(503, "The models are still starting.") from error
            started.set()
        return {"status": "ok"}

    @api.get("/", include_in_schema=False, dependencies=[Depends(admitted)])
    @routes.get("")
    async def list_models() -> ModelList:
        return ModelList(
            models=[
                ModelInfo(name=name, version=each.version, seconds=each.manifest.seconds, **dict(each.manifest))
                for name, each in models.items()
            ]
        )

    @routes.post("/{name}/predict", openapi_extra=UPLOAD)
    async def predict(model: Annotated[Served, Depends(named)], request: Request) -> Answer:
        """From an audio file, or UTF-8 for a text model, to its label and scores."""
        return await answer(model, await _call(model.encoder, await read_body(request)))

    @routes.post("/{name}/encode", openapi_extra=UPLOAD, response_class=Response)
    async def encode(model: Annotated[Served, Depends(named)], request: Request) -> Response:
        """From the same body to its code, as safetensors bytes that carry the encoder's hash."""
        code = await _call(model.encoder, await read_body(request))
        return Response(pack_code(code, model.manifest), media_type="application/octet-stream")

    @routes.post("/{name}/classify", openapi_extra=UPLOAD)
    async def classify(model: Annotated[Served, Depends(named)], request: Request) -> Answer:
        """From the bytes that `encode` gave to a label and scores."""
        try:
            code = unpack_code(await read_body(request), model.manifest)
        except InputError as error:
            raise HTTPException(409 if isinstance(error, StaleCodeError) else 422, str(error)) from error
        return await answer(model, code)

    api.include_router(routes)
    return api


@serve.ingress()
class Gateway:
    def __init__(self, models: dict[str, Served], token: str | None) -> None:
        self.api = build_api(models, token)

    def __serve_build_asgi_app__(self) -> FastAPI:
        return self.api
