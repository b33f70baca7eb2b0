"""Serving a hub."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count

from aiohttp import web
from aiohttp.http import HttpProcessingError

from ...errors import PitchpulseError
from ..state.hub import Hub
from .access import Access, check_token
from .routes import Routes

log = logging.getLogger(__name__)

TICK_S = 0.01
TICKS_BETWEEN_FULL = 10
TICKS_BETWEEN_SWEEPS = 6000


def _is_safe_to_log(record: logging.LogRecord) -> bool:
    """aiohttp quotes a request that it cannot parse, and with it any token."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


_http_log = logging.getLogger("aiohttp.server.feed")
_http_log.addFilter(_is_safe_to_log)


@asynccontextmanager
async def serving(
    hub: Hub, *, host: str = "127.0.0.1", port: int = 0, token: str | None = None
) -> AsyncIterator[str]:
    """Serve for the length of the block, which gets the control room's address. Port 0 is any free one."""
    check_token(host, token)
    app = Routes(hub, Access(token, hub.store.view_key)).application()
    # No access log: addresses may hold the token.
    runner = web.AppRunner(app, access_log=None, logger=_http_log, shutdown_timeout=1)
    await runner.setup()
    ticking = asyncio.create_task(_tick(hub))
    try:
        try:
            await web.TCPSite(runner, host, port, backlog=1024).start()
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise PitchpulseError(f"cannot serve on {host}, port {port}: {reason}") from None
        shown = {"0.0.0.0": "127.0.0.1", "::": "::1", "": "localhost"}.get(host, host)
        yield f"http://{f'[{shown}]' if ':' in shown else shown}:{runner.addresses[0][1]}/"
    finally:
        ticking.cancel()
        await runner.cleanup()


async def _tick(hub: Hub) -> None:
    for ticks in count():
        await asyncio.sleep(TICK_S)
        try:
            # Only a delay needs such fine timing: other outputs are sent each value as it comes.
            hub.tick(delayed_only=ticks % TICKS_BETWEEN_FULL != 0)
        except Exception:
            # Were this task to end, delayed outputs would stop and stale ones would never say so.
            log.exception("could not update the outputs")
        if ticks % TICKS_BETWEEN_SWEEPS == 0:
            hub.forget_old_matches()
