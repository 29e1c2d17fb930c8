"""The server's socket, and the names that it answers to."""

import ipaddress
import socket
from collections.abc import Sequence


def listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise OSError(f"cannot listen on {host} at port {port} ({cause}): try another --host or --port") from error


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{_as_in_a_url(host)}:{port}"


def allowed_hosts(listener: socket.socket, own: Sequence[str], allowed: Sequence[str]) -> list[str]:
    """A web page can point its own name at 127.0.0.1. Only the Host header then tells it from a local caller."""
    if not allowed and not is_loopback(listener):
        return ["*"]
    return ["localhost", *map(_as_in_a_url, ("127.0.0.1", "::1", listener.getsockname()[0], *own)), *allowed]


def _as_in_a_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
