"""What uvicorn leaves unbounded in a connection: the size of its headers, and the time that it may stall."""

import asyncio
import socket
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from .limits import HEADER_BYTES


class Connection(HttpToolsProtocol):
    """A client that sends no request, or reads no answer, is cut off. It would otherwise hold up a shutdown too."""

    def __init__(self, *args: Any, seconds: float, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.seconds = seconds
        self.awaited: dict[str, asyncio.TimerHandle] = {}
        self.header_bytes: int | None = None  # None unless headers are coming in.

    def _expect(self, event: str) -> None:
        self._saw(event)
        self.awaited[event] = self.loop.call_later(self.seconds, self.transport.abort)

    def _saw(self, event: str) -> None:
        if timer := self.awaited.pop(event, None):
            timer.cancel()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # asyncio sets this only on its own listeners' sockets. Without it a body waits 40 ms behind its headers.
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._expect("headers")

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        for event in list(self.awaited):
            self._saw(event)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.header_bytes is not None and not self.transport.is_closing():
            self.header_bytes += len(data)
            if self.header_bytes > HEADER_BYTES:
                self.send_400_response(f"The headers have more than {HEADER_BYTES:,} bytes.")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self.header_bytes = 0

    def on_headers_complete(self) -> None:
        self.header_bytes = None
        super().on_headers_complete()
        self._saw("headers")

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.cycle.response_complete:  # Or else the next request is here already.
            self._expect("headers")

    def pause_writing(self) -> None:
        super().pause_writing()
        self._expect("reading")

    def resume_writing(self) -> None:
        super().resume_writing()
        self._saw("reading")
