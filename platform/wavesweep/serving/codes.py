"""A code on the wire: safetensors bytes that carry the hash of the encoder that made them."""

import json

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from wavesweep.bundle.manifest import Manifest
from wavesweep.core.errors import InputError

TENSOR, HASH_KEY = "code", "encoder_hash"


class StaleCodeError(InputError):
    pass


def pack_code(code: np.ndarray, manifest: Manifest) -> bytes:
    return safetensors.numpy.save({TENSOR: code}, {HASH_KEY: manifest.encoder_hash})


def unpack_code(content: bytes, manifest: Manifest) -> np.ndarray:
    try:
        code = safetensors.numpy.load(content)[TENSOR]
        # The library reads metadata only from files. The header is JSON, after eight bytes of its length.
        made_by = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])["__metadata__"][HASH_KEY]
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError("The body is not a code. Send the bytes that encode replied with.") from error
    if made_by != manifest.encoder_hash:
        raise StaleCodeError("This code comes from another encoder than the model's. Encode the recording again.")
    if (
        code.dtype != np.float32
        or code.shape[1:] != manifest.code_shape
        or not code.size
        or not np.isfinite(code).all()
    ):
        raise InputError(
            f"A code must hold finite float32 values in the shape (windows, {str(manifest.code_shape)[1:]}, and this "
            f"one is {code.dtype} of shape {code.shape}."
        )
    return code
