"""Where a live feed's bytes come from. Each source is one connection at a time, as a generator."""

import asyncio
import ipaddress
import os
import select
import socket
import ssl
import stat
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ...errors import PitchpulseError
from ...tracking.providers.records import MAX_RECORD_BYTES

Blocks = Generator[bytes]
"""One connection. A block is empty when it has just opened, or when nothing has come for a moment."""
WAIT_S, CONNECT_S, FILE_POLL_S = 0.1, 3.0, 0.0005
_READ_BYTES = 1 << 16
_BUSY_FOR_S = 0.25


class Unreachable(Exception):
    """Its text holds no part of a login."""


@dataclass(frozen=True)
class Login:
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    opening: str | None = field(default=None, repr=False)
    ca_file: Path | None = None

    @classmethod
    def of(cls, headers: Sequence[str], opening: str | None, ca_file: Path | None) -> Login:
        pairs = [line.partition(":") for header in headers for line in header.splitlines() if line.strip()]
        if not all(colon and name.strip() and " " not in name.strip() for name, colon, _ in pairs):
            raise PitchpulseError("a header must be given as NAME: VALUE")
        return cls({name.strip(): value.strip() for name, _, value in pairs}, opening, ca_file)


@dataclass(frozen=True)
class Source:
    name: str
    """Fit for a log: without a password, a path or a query."""
    connect: Callable[[], Blocks] = field(repr=False)
    in_messages: bool = False
    """A block is a datagram or a message, so it may be a whole frame with no line end."""
    is_network: bool = True
    can_wait: bool = False
    """Nothing is lost if it is not read for a while."""
    ends: bool = False


def source_of(address: str, login: Login) -> Source:
    scheme = address.partition("://")[0].lower() if "://" in address else None
    if login.headers and scheme not in ("ws", "wss"):
        raise PitchpulseError("a header can be sent only to ws:// and wss://")
    if login.ca_file and scheme != "wss":
        raise PitchpulseError("--source-ca is only for wss://")
    if scheme is None:
        if login.opening is not None:
            raise PitchpulseError("an opening message can be sent only to a socket")
        if address == "-":
            return Source("standard input", lambda: _descriptor(0), is_network=False, ends=True)
        path = Path(address)
        if path.is_dir() or not path.parent.is_dir() or path.suffix.lower() in (".gz", ".bz2", ".xz", ".zip"):
            raise PitchpulseError(
                f"cannot follow {path}: give a plain file in a folder that exists, or an address such as "
                "tcp://HOST:PORT. For a finished file, use convert and replay"
            )
        return Source(str(path), lambda: _growing_file(path), is_network=False, can_wait=True)
    try:
        parts = urlsplit(address)
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if scheme == "udp" and port:
        host = host or "127.0.0.1"
    if scheme not in ("tcp", "udp", "ws", "wss") or not host or not (port or scheme.startswith("ws")):
        raise PitchpulseError(
            "the source must be tcp://HOST:PORT, udp://HOST:PORT, ws://, wss://, a file or -"
        )
    name, place = f"{scheme}://{host}{f':{port}' if port else ''}", (host, port or 0)
    if scheme == "tcp":
        return Source(name, lambda: _tcp(place, login.opening))
    if scheme == "udp":
        # One that only listens has no connection to make again.
        return Source(name, lambda: _udp(place, login.opening), True, is_network=login.opening is not None)
    tls = ssl.create_default_context(cafile=login.ca_file) if scheme == "wss" else False
    return Source(name, lambda: _websocket(address, login, tls), in_messages=True)


def _tcp(place: tuple[str, int], opening: str | None) -> Blocks:
    with socket.create_connection(place, CONNECT_S) as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        if opening is not None:
            connection.sendall(os.fsencode(opening if opening.endswith("\n") else opening + "\n"))
        yield from _descriptor(connection.fileno())


def _udp(place: tuple[str, int], opening: str | None) -> Blocks:
    family, kind, _, _, address = socket.getaddrinfo(*place, type=socket.SOCK_DGRAM)[0]
    with socket.socket(family, kind) as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        if opening is not None:
            connection.connect(address)
            connection.send(os.fsencode(opening))
        elif family == socket.AF_INET and (group := ipaddress.ip_address(address[0])).is_multicast:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            connection.bind(address)
            connection.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, group.packed + bytes(4))
        else:
            connection.bind(address)
        yield b""
        while True:
            yield connection.recv(_READ_BYTES) if select.select([connection], [], [], WAIT_S)[0] else b""


def _descriptor(descriptor: int) -> Blocks:
    yield b""
    while True:
        if not select.select([descriptor], [], [], WAIT_S)[0]:
            yield b""
        elif block := os.read(descriptor, _READ_BYTES):
            yield block
        else:
            return


def _growing_file(path: Path) -> Blocks:
    """From its start. It ends when the file is replaced or cut back."""
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
        yield b""
        own, grown_at_s = os.fstat(file.fileno()), time.monotonic()
        while True:
            if block := file.read(_READ_BYTES):
                grown_at_s = time.monotonic()
                yield block
            elif time.monotonic() - grown_at_s < _BUSY_FOR_S:
                time.sleep(FILE_POLL_S)
            else:
                now = path.stat()
                if not os.path.samestat(own, now) or (
                    stat.S_ISREG(own.st_mode) and now.st_size < file.tell()
                ):
                    return
                time.sleep(20 * FILE_POLL_S)
                yield b""


def _websocket(address: str, login: Login, tls: ssl.SSLContext | bool) -> Blocks:
    import aiohttp

    async def refuse(*_: Any) -> None:
        raise Unreachable("it redirects, and the login is sent nowhere else: give the new address")

    async def open_session() -> aiohttp.ClientSession:
        trace = aiohttp.TraceConfig()
        trace.on_request_redirect.append(refuse)
        return aiohttp.ClientSession(trace_configs=[trace], timeout=aiohttp.ClientTimeout(CONNECT_S))

    async def connect() -> Any:
        connection = await session.ws_connect(
            address, headers=login.headers, ssl=tls or True, max_msg_size=16 * MAX_RECORD_BYTES
        )
        if login.opening is not None:
            await connection.send_str(login.opening)
        return connection

    loop = asyncio.new_event_loop()
    session = loop.run_until_complete(open_session())
    try:
        connection = loop.run_until_complete(connect())
        yield b""
        while True:
            try:
                message = loop.run_until_complete(connection.receive(WAIT_S))
            except TimeoutError:
                yield b""
                continue
            if message.type not in (aiohttp.WSMsgType.TEXT, aiohttp.WSMsgType.BINARY):
                return
            yield message.data.encode() if isinstance(message.data, str) else message.data
    except aiohttp.ClientResponseError as error:
        raise Unreachable(f"it answers with the HTTP status {error.status}") from None
    except aiohttp.ClientConnectorCertificateError:
        raise Unreachable("its certificate is not trusted: give its authority as --source-ca") from None
    except aiohttp.ClientConnectorError as error:
        raise Unreachable(error.os_error.strerror or type(error.os_error).__name__) from None
    except (aiohttp.ClientError, ValueError) as error:  # Their texts may have the whole address.
        raise Unreachable(type(error).__name__) from None
    finally:
        loop.run_until_complete(session.close())
        loop.close()
