"""The demo in a terminal: a live panel, or plain lines where the output is a pipe or a file."""

import time
from collections import deque
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.panel import Panel
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from ..schema.codec import decode
from ..schema.frames import Frame
from ..schema.outcomes import OUTCOMES, Zones, headline
from ..schema.outputs import PhaseEvent, Valuation
from ..stream.engine.results import Results
from ..stream.replay.outgoing import Outgoing

_OUTCOMES = {one.name: one.say(one.caption, Zones()).lower().removeprefix("chance ") for one in OUTCOMES}
_COLOURS = {"home": "bright_red", "away": "bright_yellow", None: "bright_black"}
_BLOCKS = " ▁▂▃▄▅▆▇█"
_FRAMES_A_BLOCK = 10
_MAX_AWAITED = 200_000


class Scoreboard:
    """What the demo has sent and heard back. Two threads write it, and the screen reads it."""

    def __init__(self) -> None:
        self.sent = self.valued = 0
        self.latest: Valuation | None = None
        self.teams = {"home": "home", "away": "away"}
        self.trail: deque[tuple[float, str | None]] = deque(maxlen=100)
        self.ended: deque[PhaseEvent] = deque(maxlen=1000)
        self.latencies_s: deque[float] = deque(maxlen=1500)
        self._due: dict[tuple[str | None, int | None], float] = {}
        self._last_sent: tuple[str | None, int | None] | None = None
        self._match: str | None = None

    def frame_due(self, message: Outgoing, due: float) -> None:
        if message.kind != "frame":
            return
        self._match = self._match or message.match  # A file may hold several. The pages show them all.
        if len(self._due) < _MAX_AWAITED:
            self._last_sent = message.run, message.frame_id
            self._due[self._last_sent] = due
        if self.teams["home"] == "home" and isinstance(frame := decode(message.value), Frame):
            for side, team in (("home", frame.teams.home), ("away", frame.teams.away)):
                self.teams[side] = "".join(filter(str.isprintable, team.name or side))
        self.sent += 1

    def add_results(self, results: Results) -> None:
        for valuation in results.valuations:
            self.add_valuation(valuation)
        for event in results.phases:
            self.add_phase(event)

    def add_valuation(self, valuation: Valuation) -> None:
        if (due := self._due.pop((valuation.run, valuation.frame_id), None)) is not None:
            self.latencies_s.append(time.monotonic() - due)
            self.valued += 1
        if valuation.match == self._match:
            self.latest = valuation
            if self.valued % _FRAMES_A_BLOCK == 0:
                self.trail.append((headline(valuation) or 0, valuation.team))

    def add_phase(self, event: PhaseEvent) -> None:
        if event.event == "end" and event.match == self._match:
            self.ended.append(event)

    def clear_counts(self) -> None:
        self.sent = self.valued = 0
        self.latencies_s.clear()
        self.trail.clear()
        self.ended.clear()

    def caught_up(self) -> bool:
        return self._last_sent not in self._due

    def latency(self) -> str:
        """From the moment a frame was due to be sent until its valuation is back here."""
        ms = sorted(latency_s * 1000 for latency_s in self.latencies_s.copy())
        return f"latency {ms[len(ms) // 2]:.1f} ms (p99 {ms[len(ms) * 99 // 100]:.1f})" if ms else "latency -"


class Screen:
    def __init__(self, board: Scoreboard) -> None:
        self._board = board
        self._console = Console(highlight=False, markup=False, emoji=False)
        self._live = Live(console=self._console, auto_refresh=False) if self._console.is_interactive else None
        self._spinner = Spinner("line")
        self._route: str | None = None
        self._phases: deque[PhaseEvent] = deque(maxlen=6)
        self._printed_at = 0.0

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.update(self._panel() if self._route else "")
            self._live.stop()
        if self._route:
            board = self._board
            self.say(
                f"stopped: {board.valued:,} of {board.sent:,} frames valued {self._route}, {board.latency()}"
            )

    def say(self, text: str) -> None:
        self._console.print(text, soft_wrap=True)

    def waiting(self, what: str) -> None:
        if self._live:
            self._spinner.update(text=what)
            self._live.update(self._spinner, refresh=True)
        else:
            self.say(what)

    def playing(self, url: str, route: str) -> None:
        self._route = route
        self.say(f"Playing {route}. Ctrl-C stops everything.\nThe control room is at {url}")

    def refresh(self) -> None:
        while self._route and self._board.ended:
            self._phases.appendleft(event := self._board.ended.popleft())
            if not self._live:
                self.say("{} {}: phase of {}, peak {}, delta {}, {}".format(*self._phase_cells(event)))
        if self._live:
            self._live.update(self._panel() if self._route else self._spinner, refresh=True)
        elif self._route and (latest := self._board.latest) and time.monotonic() - self._printed_at >= 1:
            self._printed_at = time.monotonic()
            values = "".join(
                f"  {name} {value:.1%}" + (f" ({getattr(latest.delta, name):+.1%})" if latest.delta else "")
                for name in _OUTCOMES
                if (value := getattr(latest, name)) is not None
            )
            self.say(f"{_clock(latest)} {self._state(latest)}{values}  {self._board.latency()}")

    def _state(self, valuation: Valuation) -> str:
        words = self._board.teams[valuation.team] if valuation.team else valuation.status.replace("_", " ")
        return f"{words}: {valuation.restart.replace('_', ' ')}" if valuation.restart else words

    def _phase_cells(self, event: PhaseEvent) -> tuple[str, ...]:
        peak, delta = headline(event.peak) or 0, headline(event.delta) or 0
        cells = (f"{event.duration_s or 0:.1f} s", f"{peak:.1%}", f"{delta:+.1%}")
        return _clock(event), self._board.teams[event.team], *cells, (event.reason or "").replace("_", " ")

    def _panel(self) -> RenderableType:
        board, latest = self._board, self._board.latest
        if latest is None:
            return Text("waiting for the first value")
        width, colour = min(self._console.width, 100), _COLOURS[latest.team]
        bar_width = max(width - 56, 4)
        values = Table.grid(padding=(0, 2))
        for column_width, justify in (
            (7, "left"),
            (6, "right"),
            (7, "right"),
            (bar_width, "left"),
            (23, "left"),
        ):
            values.add_column(width=column_width, justify=justify, no_wrap=True)  # pyright: ignore
        values.add_row("", "now", "delta", "", "the chance", style="dim")
        for name, meaning in _OUTCOMES.items():
            value, delta = getattr(latest, name), getattr(latest.delta, name, None)
            filled = round((value or 0) * bar_width)
            bar = Text.assemble(("━" * filled, colour), ("─" * (bar_width - filled), "bright_black"))
            numbers = ("-" if value is None else f"{value:.1%}", "" if delta is None else f"{delta:+.1%}")
            values.add_row(name, *numbers, bar, Text(meaning, "dim"))

        trail = Text(no_wrap=True)
        for value, team in list(board.trail.copy())[4 - width :]:
            # The square root lifts the low values, where most of a match is spent.
            trail.append(_BLOCKS[max(round(value**0.5 * 8), 1) if team else 0], _COLOURS[team])

        phases = Table(box=None, padding=(0, 2, 0, 0), header_style="dim")
        for title in ("ended", "phase of", "lasted", "peak", "delta", "by"):
            numeric = title in ("lasted", "peak", "delta")
            phases.add_column(title, justify="right" if numeric else "left", no_wrap=True)
        for event in self._phases:
            phases.add_row(*map(Text, self._phase_cells(event)), style=_COLOURS[event.team])

        heading = Text.assemble((f"{_clock(latest)}  ", "bold"), (self._state(latest), f"bold {colour}"))
        if latest.shot:
            heading.append(f"  in range: xG {latest.shot.xg or 0:.2f}")
        return Panel(
            Group(heading, values, "", trail, "", phases),
            title=Text(f"{board.teams['home']} v {board.teams['away']}"),
            subtitle=Text(f"{board.valued:,} frames {self._route}, {board.latency()}"),
            width=width,
            height=14 + len(_OUTCOMES),
        )


def _clock(message: Valuation | PhaseEvent) -> str:
    if message.clock is None:
        return message.timestamp[11:19]
    minutes, seconds = divmod(max(int(message.clock), 0), 60)
    return f"{minutes:02}:{seconds:02}"
