"""The live socket."""

import asyncio
import socket
from contextlib import suppress

from aiohttp import web

from ..state.hub import Hub

# Well within the usual limit of 1,024 open files.
MAX_CLIENTS = 500
PING_EVERY_S = 20.0
# The kernel would otherwise queue minutes of old pictures for a slow client.
SEND_BUFFER_BYTES = 16_384


class SocketClient:
    """Writes ready-made frames straight to the transport: waking a task would cost more than the send."""

    def __init__(self, response: web.WebSocketResponse, transport: asyncio.Transport) -> None:
        self._response = response
        self.transport = transport

    def offer(self, packet: bytes) -> bool:
        transport = self.transport
        if transport.is_closing() or self._response.closed or transport.get_write_buffer_size():
            return False
        transport.write(packet)
        return True


class Sockets:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._clients: set[SocketClient] = set()

    def is_full(self) -> bool:
        return len(self._clients) >= MAX_CLIENTS

    async def serve(self, request: web.Request, match_id: str, output: str) -> web.WebSocketResponse:
        response = web.WebSocketResponse(heartbeat=PING_EVERY_S, compress=False, max_msg_size=1024, timeout=1)
        await response.prepare(request)
        if (transport := request.transport) is None:
            return response
        with suppress(OSError):
            connection = transport.get_extra_info("socket")
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER_BYTES)
        client = SocketClient(response, transport)
        self._clients.add(client)
        try:
            self._hub.join(match_id, output, client)
            async for _ in response:
                pass  # Clients have nothing to say, but reading is what answers pings and sees a close.
        finally:
            self._clients.remove(client)
            self._hub.leave(match_id, output, client)
            if transport.get_write_buffer_size():
                transport.abort()  # A polite close would wait for ever on a client that does not read.
        return response

    def drop_all(self) -> None:
        for client in list(self._clients):
            client.transport.abort()
