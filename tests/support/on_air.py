"""Messages for the feed, a feed with no Kafka, and a browser to watch it in."""

import asyncio
import threading
import time
from contextlib import contextmanager

import msgspec

from pitchpulse.feed.state.hub import Hub
from pitchpulse.feed.state.settings import Change
from pitchpulse.feed.web import overlays
from pitchpulse.feed.web.server import serving
from pitchpulse.schema.codec import format_time
from support.processes import tool

KICK_OFF_S = 1_772_895_600
FIRST_SEQ = 7000
"""It rises by one a frame, as it does once a feed's clock has gone back."""
OVERLAYS = tuple(overlay.name for overlay in overlays.OVERLAYS)
LIVE = OVERLAYS[:5]
"""Those that show during open play."""
TOKEN = "a-token-for-tests-only"
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]
SHOT = {
    "rows": 2,
    "columns": 3,
    "chances": [0.31, 0.1, 0.2, 0.25, 0.05, 0.15],
    "target": [2.44, 1.83],
    "chance": 0.31,
    "ball": [40, 0],
    "keeper": [50, -1],
    "keeper_best": [50, 0.5],
    "keeper_saving": 0.1,
}


def _identity(n, match, run):
    return {
        "match": match,
        "run": run,
        "seq": FIRST_SEQ + n,
        "frame_id": n,
        "period": "first_half",
        "timestamp": format_time(KICK_OFF_S + n / 25),
        "clock": n / 25,
        "period_s": n / 25,
        "model": "test",
    }


def valuation(n, threat=0.2, match="m", run=None, **more):
    """Of frame `n`, at 25 frames a second."""
    play = {
        "status": "live",
        "team": "home",
        "phase": FIRST_SEQ,
        "phase_s": n / 25,
        "ball": [n % 40, 5],
        "carrier": "h1",
    }
    values = {"direction": 1, "threat": threat, "final25": 0.5, "delta": values_of(0.07), "swing": -0.03}
    if more.get("status", "live") != "live":
        play = values = {}
    return msgspec.json.encode(_identity(n, match, run) | play | values | more)


def values_of(threat):
    return {"threat": threat, "final25": None, "goal18": None, "goal": None}


def phase_event(n, event, match="m", run=None, **more):
    phase = {"event": event, "phase": FIRST_SEQ + n, "team": "home"}
    return msgspec.json.encode(_identity(n, match, run) | phase | more)


def phase_end(n, peak, **more):
    return phase_event(n, "end", duration_s=4.0, start=values_of(0.1), peak=values_of(peak), **more)


def event(n, kind, match="m", **more):
    deed = {"event": kind, "phase": FIRST_SEQ, "team": "home", "player": "h1"}
    return msgspec.json.encode(_identity(n, match, None) | deed | more)


def reading(n, match="m"):
    place = {"x": 30, "y": 20, "contribution": 0.1, "best_x": None, "best_y": None, "best_gain": None}
    option = {"player": "h1", "name": "Ada Striker", "team": "home", "pass_chance": 0.8, "pass_value": 0.4}
    body = {
        "players": [place | option],
        "control": {"rows": 1, "columns": 2, "home": [90, 30]},
        "reasons": [],
    }
    return msgspec.json.encode(
        _identity(n, match, None) | {"phase": FIRST_SEQ, "team": "home", "carrier": "h2"} | body
    )


def frame(n, match="m", run=None, names=("Rovers", "City"), colours=("#e4070c", "#f4e422"), x=30.0, **more):
    """With `names=None`, it has none of the fields that come only now and then."""
    teams = {
        "home": {"id": "h", "players": [{"id": "h1", "x": x, "y": 20.0}]},
        "away": {"id": "a", "players": [{"id": 2, "x": -10.0, "y": 0.0}, {"id": 3, "x": None, "y": None}]},
    }
    if names:
        for team, name, colour in zip(teams.values(), names, colours, strict=True):
            team |= {"name": name, "colour": colour}
        teams["home"]["players"][0] |= {"number": 9, "name": "Ada Striker"}
    head = {"frame_id": n, "timestamp": "2026-03-07T15:00:00.000Z", "period": "first_half", "run": run}
    body = {"match": {"id": match}, "teams": teams, "ball": {"x": 0, "y": 0, "z": 0}}
    return msgspec.json.encode(head | body | more)


def marker(event, match="m", run=None):
    return msgspec.json.encode({"event": event, "match": {"id": match}, "run": run})


class Studio:
    """A feed on its own thread. While `playing`, it airs `scene` as a match would, 25 times a second."""

    def __init__(self, token=None, port=0, **hub_options):
        self.hub = Hub(**hub_options)
        self.match, self.playing, self.surging = "m", False, False
        self.scene, self.frame_options = {}, {}
        self._started = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(token, port),), daemon=True)
        self._thread.start()
        assert self._started.wait(60)
        self.port = int(self.url.rstrip("/").rsplit(":", 1)[1])

    async def _serve(self, token, port):
        self._loop, self._closing = asyncio.get_running_loop(), False
        async with serving(self.hub, port=port, token=token) as self.url:
            self._started.set()
            n = 0
            while not self._closing:
                if self.playing:
                    n, now = n + 1, time.time()
                    self.hub.add_frame(frame(n, self.match, **self.frame_options), now)
                    if self.surging and n % 25 == 1:
                        self.hub.add_phase(phase_event(n, "surge", self.match, swing=0.26), now)
                    self.hub.add_valuation(valuation(n, match=self.match, **self.scene), now)
                    self.hub.flush()
                await asyncio.sleep(0.04)

    def call(self, action, *args):
        async def act():
            return action(*args)

        return asyncio.run_coroutine_threadsafe(act(), self._loop).result(60)

    def air(self, *valuations):
        for raw in valuations:
            self.call(self.hub.add_valuation, raw, time.time())
        self.call(self.hub.flush)

    def play_everything(self, *more_matches):
        for match in (self.match, *more_matches):
            self.call(self.hub.change, match, "main", Change(graphics={"goal": "on", "surge": "on"}))
        self.scene, self.surging, self.playing = {"shot": SHOT}, True, True
        return self

    def close(self):
        self._closing = True
        self._thread.join(60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=tool("chromium"), args=CHROMIUM_FLAGS)
        yield browser
        browser.close()


@contextmanager
def checked_page(browser, **options):
    """Fails on any script error, and on any request that leaves this machine."""
    context = browser.new_context(**{"viewport": {"width": 640, "height": 360}} | options)
    page, faults = context.new_page(), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(error))
    local = ("http://127.0.0.1:", "https://127.0.0.1:", "file://")
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    yield page
    context.close()
    assert not faults


def overlay(page, name):
    return page.locator(f"svg[data-overlay={name}] > g").first


def field(page, name, part):
    return overlay(page, name).locator(f"[data-field={part}]")


def wait_until_on(page, *names):
    for name in names:
        overlay(page, name).and_(page.locator("[opacity='1']")).wait_for(state="attached")


def wait_until_off(page, *names):
    for name in names:
        overlay(page, name).and_(page.locator("[display=none][opacity='0']")).wait_for(state="attached")


def wait_for_text(locator, text):
    from playwright.sync_api import expect

    expect(locator).to_have_text(text, timeout=60_000)
