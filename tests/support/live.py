"""The whole chain as it goes on air: an adapter piped into `replay -`, a worker and a feed."""

import json
import re
import subprocess
import threading
import time
from contextlib import suppress

from pitchpulse.schema.codec import decode
from pitchpulse.schema.frames import Frame
from pitchpulse.stream import Engine
from pitchpulse.tracking.examples import match_lines

from .matchday import check_topic
from .processes import PITCHPULSE, environment, free_port, http_get, read_topic, wait_until


class Adapter:
    """Pipes real frames into `replay -`, 25 a second for each match."""

    def __init__(self, settings, log, *options, matches=("m0", "m1", "m2", "m3"), start=0):
        self.settings, self.log, self.matches, self.frame_id = settings, log, matches, start - 1
        self._sources = [match_lines(match_id=match) for match in matches]
        for _ in range(start):
            for source in self._sources:
                next(source)
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                [*PITCHPULSE, "replay", "-", *map(str, options)],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                env=environment(settings),
            )
        self._playing = True
        self._thread = threading.Thread(target=self._play, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._playing = False
        self.process.kill()
        self.process.wait()
        self._thread.join()
        with suppress(OSError):
            self.process.stdin.close()
        print(f"--- {self.log.name}\n{self.log.read_text()[-2000:]}")

    def _play(self):
        due = time.monotonic()
        with suppress(OSError):
            while self._playing:
                self.process.stdin.write(b"".join(next(source) + b"\n" for source in self._sources))
                self.process.stdin.flush()
                self.frame_id += 1
                due += 0.04
                time.sleep(max(due - time.monotonic(), 0))

    def finish(self):
        """End the input, and give the exit status."""
        self._playing = False
        self._thread.join()
        self.process.stdin.close()
        return self.process.wait(120)

    def check_nothing_was_lost(self):
        """Every frame is in Kafka once and in order, and the outputs are the engine's for what is there."""
        records = read_topic(self.settings, self.settings.frames_topic)
        frames = [one for record in records if isinstance(one := decode(record.value), Frame)]
        for match in self.matches:
            assert [one.frame_id for one in frames if one.match.id == match] == list(range(self.frame_id + 1))
        for name, outputs in (
            Engine(players_hz=5).process([record.value for record in records]).topics.items()
        ):
            check_topic(self.settings, self.settings.topic(name), outputs.messages)


class Feed:
    def __init__(self, run, settings, folder):
        self.port = free_port()
        self.process = run(
            "feed", "--port", self.port, "--state", folder / f"{self.port}.json", settings=settings
        )

    def ready(self):
        self.process.wait_until_ready(self.port)
        return self

    def get(self, path):
        status, body = http_get(self.port, f"/api/matches{path}")
        return json.loads(body) if status == 200 else None

    def states(self):
        return {row["id"]: row["state"] for row in self.get("") or ()}

    def metric(self, name):
        return float(
            re.search(
                rf"^pitchpulse_feed_{re.escape(name)} (\S+)$", http_get(self.port, "/metrics")[1], re.M
            )[1]
        )

    def wait_until_aired(self, adapter, timeout_s=90):
        """Until every match is on air with a frame that the adapter has yet to send."""
        frame_id = adapter.frame_id

        def aired():
            newest = [self.get(f"/{match}/latest") or {} for match in adapter.matches]
            return all(one.get("frame_id", -1) > frame_id and one["status"] != "stale" for one in newest)

        wait_until(aired, "every match to be on air", timeout_s)
