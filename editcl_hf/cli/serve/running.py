"""uvicorn's settings, and a clean stop."""

import functools
import signal
import socket
import sys
from typing import Any

import uvicorn
from fastapi import FastAPI

from .connections import Connection
from .limits import SPARE_CONNECTIONS, Limits


def build_server(app: FastAPI, limits: Limits, access_log: bool = False) -> uvicorn.Server:
    protocol: Any = functools.partial(Connection, seconds=limits.seconds)
    config = uvicorn.Config(
        app,
        http=protocol,
        loop="asyncio",
        ws="none",
        lifespan="off",
        workers=1,
        proxy_headers=False,
        server_header=False,
        access_log=access_log,
        log_level="info" if access_log else "warning",
        limit_concurrency=limits.queue + SPARE_CONNECTIONS,
        timeout_keep_alive=max(1, int(limits.seconds)),
    )
    return uvicorn.Server(config)


def run(server: uvicorn.Server, listener: socket.socket, greeting: str) -> None:
    """On a signal uvicorn stops listening, answers what it has accepted, and then raises the signal again."""

    def stop(*_: Any) -> None:
        server.should_exit = True

    before = signal.signal(signal.SIGTERM, stop)  # So the status is 0, and a signal during the start is not lost.
    try:
        print(greeting, file=sys.stderr, flush=True)
        server.run([listener])
    finally:
        signal.signal(signal.SIGTERM, before)
