"""A code on the wire: safetensors bytes that carry the hash of the encoder that made them."""

import json

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from wavesweep.core.errors import InputError
from wavesweep.core.spec import CodeSpec

TENSOR, HASH_KEY = "code", "encoder_hash"


class StaleCodeError(InputError):
    pass


def pack_code(code: np.ndarray, spec: CodeSpec, precision: str = "float32") -> bytes:
    return safetensors.numpy.save({TENSOR: np.ascontiguousarray(code, precision)}, {HASH_KEY: spec.encoder_hash})


def unpack_code(content: bytes, spec: CodeSpec, most_windows: int) -> np.ndarray:
    try:
        code = safetensors.numpy.load(content)[TENSOR]
        # The library reads metadata only from files. The header is JSON, after eight bytes of its length.
        made_by = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])["__metadata__"][HASH_KEY]
    except (SafetensorError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError("The body is not a code. Send the bytes that encode replied with.") from error
    if made_by != spec.encoder_hash:
        raise StaleCodeError("This code comes from another encoder than the model's.")
    if (
        code.dtype not in (np.float32, np.float16)
        or code.shape[1:] != spec.code_shape
        or not code.size
        or not np.isfinite(code).all()
    ):
        raise InputError(
            f"A code must hold finite float32 or float16 values in the shape (windows, {str(spec.code_shape)[1:]}, and "
            f"this one is {code.dtype} of shape {code.shape}."
        )
    if len(code) > most_windows:
        raise InputError(f"The code is past the limit of {most_windows:,} windows. Send it in parts.")
    return code.astype(np.float32, copy=False)
