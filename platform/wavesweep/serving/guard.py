"""Who may use the service."""

import ipaddress
import os
import re
import secrets
from contextlib import suppress
from functools import lru_cache

from fastapi import HTTPException, Request

from wavesweep.core.errors import InputError

TOKEN_VARIABLE = "WAVESWEEP_TOKEN"


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def token_for(host: str) -> str | None:
    token = os.environ.get(TOKEN_VARIABLE) or None
    if not token and not is_loopback(host):
        raise InputError(f"--host {host} lets other machines in. Set {TOKEN_VARIABLE} to a secret that clients send.")
    return token


def admit(request: Request, token: str | None) -> None:
    if token:
        given = request.headers.get("authorization", "").partition(" ")[2]
        if not secrets.compare_digest(given.encode(), token.encode()):
            raise HTTPException(401, "Send the header Authorization: Bearer TOKEN.", {"WWW-Authenticate": "Bearer"})
        return
    # Any web page can post to loopback, or point its own name at it. And Ray's proxy may listen on any address.
    host, client = request.headers.get("host", ""), request.client.host if request.client else ""
    name = re.sub(r":\d+$", "", host).strip("[]")
    if not (is_loopback(name) and is_loopback(client)) or request.headers.get("origin") not in (None, f"http://{host}"):
        raise HTTPException(403, f"This service answers only programs on its own machine. Set {TOKEN_VARIABLE}.")
