"""Who may use the service, and how much they may send."""

import ipaddress
import secrets
from collections.abc import AsyncGenerator
from contextlib import suppress

from fastapi import HTTPException, Request
from starlette.formparsers import MultiPartException, MultiPartParser

from wavesweep.serving.limits import MAX_BODY_BYTES

TOKEN_VARIABLE = "WAVESWEEP_TOKEN"


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def admit(request: Request, token: str | None) -> None:
    if token:
        given = request.headers.get("authorization", "").partition(" ")[2]
        if not secrets.compare_digest(given.encode(), token.encode()):
            raise HTTPException(401, "Send the header Authorization: Bearer TOKEN.", {"WWW-Authenticate": "Bearer"})
        return
    # Any web page can post to loopback, or point its own name at it.
    origin = request.headers.get("origin")
    if not is_loopback(request.url.hostname or "") or origin not in (None, f"http://{request.url.netloc}"):
        raise HTTPException(403, f"This service answers only programs on its own machine. Set {TOKEN_VARIABLE}.")


async def read_body(request: Request) -> bytes:
    """The raw body, or its multipart field `file`."""

    async def limited() -> AsyncGenerator[bytes]:
        size = 0
        async for chunk in request.stream():
            size += len(chunk)
            if max(size, int(request.headers.get("content-length", 0))) > MAX_BODY_BYTES:
                raise HTTPException(
                    413, f"The body is past the limit of {MAX_BODY_BYTES >> 20} MiB. Cut or compress it."
                )
            yield chunk

    # curl --data-binary calls everything a URL-encoded form, so only multipart is taken at its word.
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return b"".join([chunk async for chunk in limited()])
    try:
        form = await MultiPartParser(request.headers, limited(), max_files=8, max_fields=8).parse()
    except (MultiPartException, ValueError) as error:
        raise HTTPException(400, f"The multipart body cannot be read: {error}") from error
    try:
        files = form.getlist("file")
        if len(files) != 1 or isinstance(files[0], str):
            raise HTTPException(422, "Send one file in the multipart field `file`, as in curl -F file=@clip.wav.")
        return await files[0].read()
    finally:
        await form.close()
