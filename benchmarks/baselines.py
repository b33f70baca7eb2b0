"""What a worker is measured against. Each is a process, run with NAME BROKER FRAMES OUTPUT FOLDER."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

Position = tuple[float, float]


def _run_stock_faust(
    value: Callable[[Any], Any], codec: str, broker: str, frames: str, output: str, folder: str
) -> None:
    """Faust as its manual shows it: one event at a time, and `topic.send`."""
    import faust

    async def work() -> None:
        app = faust.App(
            output,
            broker=f"kafka://{broker}",
            key_serializer="raw",
            value_serializer=codec,
            datadir=folder,
            web_enabled=False,
            env={},
        )
        valuations = app.topic(output)

        @app.agent(app.topic(frames))
        async def value_frames(stream: Any) -> None:
            async for key, frame in stream.items():
                await valuations.send(key=key, value=value(frame))

        await app.start()
        await app.wait_until_stopped()

    asyncio.run(work())


def plain(*where: str) -> None:
    """Stock Faust and `json` around `plain_valuer`."""
    _run_stock_faust(plain_valuer(), "json", *where)


def plain_valuer() -> Callable[[dict[str, Any]], dict[str, Any]]:
    """A NumPy raster and the paper's network in ONNX Runtime, for one parsed frame at a time."""
    from ..models.session import open_session
    from ..models.value import WEIGHTS

    session = open_session((WEIGHTS / "paper.onnx").read_bytes())
    last: dict[str, tuple[float, dict[Any, Position]]] = {}

    def value(frame: dict[str, Any]) -> dict[str, Any]:
        match = frame["match"]["id"]
        inputs = {"pitch": _raster(frame, last), "possession": np.ones((1, 1), np.float32)}
        values = np.asarray(session.run(["values"], inputs)[0])[0].tolist()
        return {"match": match, "frame_id": frame["frame_id"], "values": values}

    return value


def _raster(frame: dict[str, Any], last: dict[str, tuple[float, dict[Any, Position]]]) -> NDArray[np.float32]:
    """The side nearest the ball has it. It is spared direction, phases, smoothing and shots."""
    ball = {"id": "ball", "x": frame["ball"]["x"] or 0, "y": frame["ball"]["y"] or 0}
    sides = [[p for p in team["players"] if p["x"] is not None] for team in frame["teams"].values()]
    sides.sort(
        key=lambda side: min((abs(p["x"] - ball["x"]) + abs(p["y"] - ball["y"]) for p in side), default=99)
    )
    now_s = datetime.fromisoformat(frame["timestamp"]).timestamp()
    then_s, before = last.get(frame["match"]["id"], (now_s - 1, {}))
    positions = {}
    pitch = np.zeros((1, 9, 68, 105), np.float32)
    for channel, things in enumerate([*sides, [ball]]):
        for thing in things:
            x, y = positions[thing["id"]] = thing["x"], thing["y"]
            old_x, old_y = before.get(thing["id"], (x, y))
            row, column = min(max(int(y + 34), 0), 67), min(max(int(x + 52.5), 0), 104)
            pitch[0, channel, row, column] += 1
            pitch[0, 3 + 2 * channel, row, column] += (x - old_x) / (now_s - then_s)
            pitch[0, 4 + 2 * channel, row, column] += (y - old_y) / (now_s - then_s)
    last[frame["match"]["id"]] = now_s, positions
    return pitch


def stock(*where: str) -> None:
    """Stock Faust around our own engine, decoder and default model."""
    from ..stream.engine.core import Engine

    engine = Engine()
    engine.warm_up()
    _run_stock_faust(lambda frame: msgspec.json.encode(engine.process([frame]).valuations[0]), "raw", *where)


def bare(broker: str, frames: str, output: str, _folder: str) -> None:
    """aiokafka copying the messages in batches, and doing nothing else."""
    import uvloop
    from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

    async def copy() -> None:
        async with (
            AIOKafkaProducer(
                bootstrap_servers=broker, enable_idempotence=True, max_batch_size=1_000_000
            ) as producer,
            AIOKafkaConsumer(frames, bootstrap_servers=broker, auto_offset_reset="earliest") as consumer,
        ):
            while True:
                sent: list[Awaitable[Any]] = []
                for where, records in (await consumer.getmany(timeout_ms=1000)).items():
                    batch = producer.create_batch()
                    for record in records:
                        while batch.append(key=record.key, value=record.value, timestamp=None) is None:
                            sent.append(await producer.send_batch(batch, output, partition=where.partition))
                            batch = producer.create_batch()
                    sent.append(await producer.send_batch(batch, output, partition=where.partition))
                await asyncio.gather(*sent)

    uvloop.run(copy())


if __name__ == "__main__":
    {"plain": plain, "stock": stock, "bare": bare}[sys.argv[1]](*sys.argv[2:])
