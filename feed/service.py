"""The feed as a process: a server and its Kafka source, until a signal stops them."""

import asyncio
import gc
import signal
import sys
from contextlib import suppress

from ..stream.kafka.settings import KafkaSettings
from .source import KafkaSource
from .state.hub import Hub
from .web.server import serving


def run(hub: Hub, settings: KafkaSettings, host: str, port: int, token: str | None) -> None:
    async def announce(source: KafkaSource, url: str) -> None:
        await source.ready.wait()
        print(f"ready: the control room is at {url}", flush=True)

    async def main() -> None:
        source = KafkaSource(hub, settings)
        async with serving(hub, host=host, port=port, token=token) as url:
            # A full collection would walk every imported module while the clients wait.
            gc.freeze()
            work = asyncio.gather(source.run(), announce(source, url))
            if sys.platform != "win32":
                asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, work.cancel)
            await work

    with suppress(asyncio.CancelledError, KeyboardInterrupt):
        if sys.platform == "win32":
            asyncio.run(main())
        else:
            import uvloop

            uvloop.run(main())
