"""Say at once that a port is taken, where a server would take many seconds and a traceback."""

import socket

from wavesweep.core.errors import InputError


def require_free_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --port.") from error
