"""The HTTP API. It loads no model, and hands each request to the halves of one."""

import asyncio
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from importlib.resources import files
from typing import Any, Literal
from urllib.parse import quote

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.datastructures import Default
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from wavesweep.bundle.codes import StaleCodeError, pack_code, unpack_code
from wavesweep.bundle.graph import GRAPH_FILES
from wavesweep.core.errors import InputError, WavesweepError, suggest
from wavesweep.serving import replies
from wavesweep.serving.batcher import BusyError
from wavesweep.serving.bodies import Bodies
from wavesweep.serving.guard import admit
from wavesweep.serving.limits import most_windows
from wavesweep.serving.metrics import Metrics
from wavesweep.serving.replies import Answer, Answers, FileAnswer, FileError, ModelInfo, ModelList
from wavesweep.serving.served import Served

MODELS = "/v1/models"
PAGE_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; connect-src 'self'; img-src data:; "
    "frame-ancestors 'none'"
)


def build_api(
    models: Mapping[str, Served], token: str | None, unloadable: Callable[[], Collection[object]] = tuple
) -> FastAPI:
    """`models` may change while it runs."""
    api = FastAPIOffline(title="wavesweep", version=version("wavesweep"), redoc_url=None, redirect_slashes=False)
    metrics, bodies, started = Metrics(models, unloadable), Bodies(), asyncio.Event()
    page = files(__package__).joinpath("try_it.html").read_text("utf-8")
    secured: dict[str, Any] = {"security": [{"token": []}]} if token else {}

    def route(method: str, path: str, body: dict[str, Any] | None = None, binary: bool = False) -> Any:
        return api.api_route(
            MODELS + path,
            methods=[method],
            openapi_extra=(body or {}) | secured,
            responses=replies.ERRORS | (replies.BINARY_REPLY if binary else {}),
            response_class=Response if binary else Default(JSONResponse),
        )

    @contextmanager
    def using(name: str, request: Request) -> Iterator[Served]:
        admit(request, token)
        if not (model := models.get(name)):
            raise HTTPException(404, f"No model named {name[:200]!r} is served. {suggest(name[:200], list(models))}")
        with model.in_use():
            yield model

    @api.get("/", include_in_schema=False)
    async def try_it() -> HTMLResponse:
        return HTMLResponse(page, headers={"Content-Security-Policy": PAGE_POLICY})

    @api.get("/healthz", responses={503: replies.ERRORS[503]})
    async def health() -> dict[str, str]:
        """200 once every promoted model can answer."""
        if not started.is_set():
            try:
                async with asyncio.timeout(2):
                    await asyncio.gather(*(model.ready() for model in list(models.values())))
            except TimeoutError as error:
                raise BusyError("The models are still starting.") from error
            started.set()
        return {"status": "ok"}

    @api.get("/metrics", include_in_schema=False)
    async def scrape(request: Request) -> Response:
        admit(request, token)
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @route("GET", "")
    async def list_models(request: Request) -> ModelList:
        admit(request, token)
        releases = [model.release for _, model in sorted(models.items())]
        return ModelList(
            models=[
                ModelInfo(name=each.name, version=each.version, seconds=each.manifest.seconds, **dict(each.manifest))
                for each in releases
            ]
        )

    @route("POST", "/{name}/predict", replies.ONE_FILE)
    async def predict(name: str, request: Request) -> Answer:
        """From an audio file, or UTF-8 for a text model, to its label and scores."""
        with using(name, request) as model:
            return Answer(**dict(await model.predict(await bodies.one(request))), version=model.release.version)

    @route("POST", "/{name}/predict_many", replies.MANY_FILES)
    async def predict_many(name: str, request: Request) -> Answers:
        """The same for several files. One that cannot be read gets a `detail`, and the others their answers."""

        async def answer(file: str, content: bytes) -> FileAnswer | FileError:
            try:
                return FileAnswer(file=file, **dict(await model.predict(content)))
            except InputError as error:
                return FileError(file=file, detail=str(error))

        with using(name, request) as model:
            results = await asyncio.gather(*(answer(*each) for each in await bodies.many(request)))
            return Answers(results=results, version=model.release.version)

    @route("POST", "/{name}/encode", replies.ONE_FILE, binary=True)
    async def encode(name: str, request: Request, precision: Literal["float32", "float16"] = "float32") -> Response:
        """From the same body to its code, as safetensors bytes that carry the encoder's hash."""
        with using(name, request) as model:
            code = await model.encode(await bodies.one(request))
            return Response(pack_code(code, model.release.manifest, precision), media_type=replies.BYTES)

    @route("POST", "/{name}/classify", replies.ONE_FILE)
    async def classify(name: str, request: Request) -> Answer:
        """From a code to a label and scores."""
        with using(name, request) as model:
            spec = model.release.manifest
            try:
                code = unpack_code(await bodies.one(request), spec, most_windows(spec))
            except StaleCodeError as error:
                current = f"{MODELS}/{quote(name)}/encoder"
                raise HTTPException(409, f"{error} The current one is at {current}.", {"Location": current}) from error
            return Answer(**dict(await model.classify(code)), version=model.release.version)

    @route("GET", "/{name}/encoder", binary=True)
    async def encoder(name: str, request: Request) -> Response:
        """The encoder as an ONNX graph. Its metadata `wavesweep` has its hash, sample rate and window."""
        with using(name, request) as model:
            if reason := model.release.findings.why_no_graphs:
                raise HTTPException(404, f"This model's encoder cannot run on a device. {reason} Use predict.")
            return Response(model.release.files[GRAPH_FILES["encoder"]], media_type=replies.BYTES)

    api.add_exception_handler(WavesweepError, _refuse)
    api.add_exception_handler(RequestValidationError, _refuse)
    api.add_middleware(metrics.around)
    if token:
        api.openapi()["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return api


async def _refuse(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return JSONResponse({"detail": f"{first['loc'][-1]}: {first['msg']}."}, 422)
    if isinstance(error, BusyError):
        return JSONResponse({"detail": str(error)}, 503, {"Retry-After": "1"})
    return JSONResponse({"detail": str(error)}, 422 if isinstance(error, InputError) else 500)
