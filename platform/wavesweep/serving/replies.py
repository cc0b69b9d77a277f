"""The HTTP API's JSON, and how OpenAPI describes its bodies and errors."""

from typing import Any

from pydantic import BaseModel

from wavesweep.bundle.prediction import Prediction
from wavesweep.core.decision import Decision
from wavesweep.core.spec import Input


class Answer(Prediction):
    version: int


class FileAnswer(Prediction):
    file: str


class FileError(BaseModel):
    file: str
    detail: str


class Answers(BaseModel):
    results: list[FileAnswer | FileError]
    """In the order of the files."""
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
    decision: Decision
    origin: dict[str, Any]


class ModelList(BaseModel):
    models: list[ModelInfo]


class Problem(BaseModel):
    detail: str


BYTES = "application/octet-stream"
BINARY = {"type": "string", "format": "binary"}
BINARY_REPLY: dict[int | str, dict[str, Any]] = {200: {"content": {BYTES: {"schema": BINARY}}}}
ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": cause}
    for status, cause in {
        400: "The body cannot be read.",
        401: "The token is missing or wrong.",
        403: "The request comes from another site or machine, and no token is set.",
        404: "There is no such model, or it has no encoder to hand out.",
        409: "The code comes from another encoder. `Location` says where the current one is.",
        413: "The body is too large.",
        422: "The body is not valid input, or is too long.",
        503: "Too much is waiting.",
    }.items()
}


def _form(schema: dict[str, Any]) -> dict[str, Any]:
    return {"multipart/form-data": {"schema": {"type": "object", "properties": {"file": schema}, "required": ["file"]}}}


_RAW = {BYTES: {"schema": BINARY}, "text/plain": {"schema": {"type": "string"}}}
ONE_FILE = {"requestBody": {"required": True, "content": _form(BINARY) | _RAW}}
MANY_FILES = {"requestBody": {"required": True, "content": _form({"type": "array", "items": BINARY, "minItems": 1})}}
