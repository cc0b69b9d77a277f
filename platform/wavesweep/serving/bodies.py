"""Read requests' bodies, within limits for each and for all that are arriving at once."""

import asyncio
from collections.abc import AsyncGenerator

from fastapi import HTTPException, Request
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

from wavesweep.serving.batcher import BusyError
from wavesweep.serving.limits import MAX_BODY_BYTES, MAX_FILES, MAX_UPLOAD_SECONDS, MAX_WAITING_BYTES


class Bodies:
    def __init__(self) -> None:
        self._arriving = 0

    async def one(self, request: Request) -> bytes:
        """The raw body, or its multipart field `file`."""
        files = await self.many(request)
        if len(files) > 1:
            raise HTTPException(422, "This takes one file. Send several to predict_many.")
        return files[0][1]

    async def many(self, request: Request) -> list[tuple[str, bytes]]:
        """Each file's name and content."""
        size = 0

        async def limited() -> AsyncGenerator[bytes]:
            nonlocal size
            _require_small(int(request.headers.get("content-length", 0)))
            async for chunk in request.stream():
                size, self._arriving = size + len(chunk), self._arriving + len(chunk)
                _require_small(size)
                if self._arriving > MAX_WAITING_BYTES:
                    raise BusyError("Too much is being uploaded at once. Try again shortly.")
                yield chunk

        try:
            async with asyncio.timeout(MAX_UPLOAD_SECONDS):
                # curl --data-binary calls everything a URL-encoded form, so only multipart is taken at its word.
                if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
                    return await _files(MultiPartParser(request.headers, limited(), max_files=MAX_FILES, max_fields=8))
                return [("", b"".join([chunk async for chunk in limited()]))]
        except (ClientDisconnect, TimeoutError) as error:
            raise HTTPException(400, f"The body did not arrive whole within {MAX_UPLOAD_SECONDS} seconds.") from error
        finally:
            self._arriving -= size


def _require_small(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"The body is past the limit of {MAX_BODY_BYTES >> 20} MiB. Cut or compress it.")


async def _files(parser: MultiPartParser) -> list[tuple[str, bytes]]:
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        raise HTTPException(400, f"The multipart body cannot be read: {error}") from error
    try:
        given = form.getlist("file")
        files = [(each.filename or "", await each.read()) for each in given if not isinstance(each, str)]
        if not files or len(files) < len(given):
            raise HTTPException(422, "Send each file in the multipart field `file`, as in curl -F file=@clip.wav.")
        return files
    finally:
        await form.close()
