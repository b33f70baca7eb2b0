"""/metrics, /healthz and /readyz, served from a thread so that a stuck worker can still say so."""

import asyncio
import errno
import socket
import threading
from collections.abc import Callable, Iterable

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, generate_latest

from ...errors import PitchpulseError

Check = Callable[[], str | None]
"""Gives what is wrong, or None."""


def serve_health(
    host: str, ports: Iterable[int], registry: CollectorRegistry, checks: dict[str, Check]
) -> str:
    """Listen on the first of `ports` that is free, until the process ends. Returns the address."""

    async def metrics(_: web.Request) -> web.Response:
        return web.Response(
            body=generate_latest(registry), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
        )

    async def check(request: web.Request) -> web.Response:
        problem = checks[request.path]()
        return web.Response(text=f"{problem or 'ok'}\n", status=503 if problem else 200)

    app = web.Application()
    app.add_routes([web.get("/metrics", metrics), *(web.get(path, check) for path in checks)])
    listener = _listen(host, ports)
    options = {"sock": listener, "handle_signals": False, "print": None, "access_log": None}
    threading.Thread(
        target=web.run_app, args=(app,), kwargs=options | {"loop": asyncio.new_event_loop()}, daemon=True
    ).start()
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def _listen(host: str, ports: Iterable[int]) -> socket.socket:
    problem = ""
    for port in ports:
        try:
            return socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            )
        except OSError as error:
            problem = f"cannot serve metrics on {host} port {port}: {error.strerror}"
            if error.errno != errno.EADDRINUSE:
                break
    raise PitchpulseError(f"{problem}. Choose another --metrics-host or --metrics-port")
