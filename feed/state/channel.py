"""One output of one match, and the clients that watch it."""

from collections.abc import Callable
from typing import Protocol

from msgspec.json import encode

from ..style import Style
from . import views
from .director import Cue
from .view import View

HEARTBEAT_S = 0.5
BOARD_EVERY_S = 1.0


class Client(Protocol):
    def offer(self, packet: bytes) -> bool:
        """Send without waiting, or return False and queue nothing."""
        ...


def text_frame(payload: bytes) -> bytes:
    """A WebSocket text frame (RFC 6455, 5.2). A server's are not masked, so one serves every client."""
    size = len(payload)
    if size < 126:
        return bytes((0x81, size)) + payload
    if size < 65_536:
        return b"\x81\x7e" + size.to_bytes(2) + payload
    return b"\x81\x7f" + size.to_bytes(8) + payload


Parts = dict[str, bytes]
"""What changes less often than the picture, as JSON. A new dict is made whenever any of it does."""


class Channel:
    """Encodes each picture once. A client that is not ready misses it, and later gets the newest."""

    def __init__(self, match_id: str, output: str, style: Style) -> None:
        self.match_id, self.output, self._style = match_id, output, style
        self.clients: dict[Client, Parts] = {}
        """Each with the parts that it last got."""
        self._behind: set[Client] = set()
        self._showing: tuple[object, ...] = ()
        self._sent = 0.0
        self._parts: Parts = {"style": style.sheet}
        self._made_of: dict[str, object] = {}

    def join(self, client: Client) -> None:
        self.clients[client] = {}
        self._behind.add(client)

    def leave(self, client: Client) -> None:
        del self.clients[client]
        self._behind.discard(client)

    def publish(self, view: View, cue: Cue, now: float) -> int:
        """Send `view` to those who lack it. Returns how many slow clients had to miss a new picture."""
        showing = (view.state, view.moment, view.settings, cue)
        is_news = showing != self._showing or abs(now - self._sent) >= HEARTBEAT_S
        if not (is_news or self._behind):
            return 0
        if is_news:
            self._showing, self._sent = showing, now
        parts = self._refresh_parts(view, cue, now)
        payload = encode(views.picture(self.match_id, view, cue, now))
        packets: dict[int, bytes] = {}
        behind, held = (
            set(),
            [(client, self.clients[client]) for client in (self.clients if is_news else self._behind)],
        )
        for client, has in held:
            if id(has) not in packets:
                new = (
                    b',"%s":%s' % (name.encode(), part)
                    for name, part in parts.items()
                    if has.get(name) is not part
                )
                packets[id(has)] = text_frame(b"".join((payload[:-1], *new, b"}")))
            if client.offer(packets[id(has)]):
                self.clients[client] = parts
            else:
                behind.add(client)
        self._behind = behind
        return len(behind) if is_news else 0

    def _refresh_parts(self, view: View, cue: Cue, now: float) -> Parts:
        def refresh(name: str, made_of: object, make: Callable[[], bytes]) -> None:
            if name not in self._made_of or made_of != self._made_of[name]:
                self._made_of[name] = made_of
                if (part := make()) != self._parts.get(name):
                    self._parts = self._parts | {name: part}

        reading, clip = views.reading_of(view, cue), cue.replay and cue.replay.clip
        beat, score = now // BOARD_EVERY_S, cue.told and cue.told.score
        board_of = (view.run, view.state, view.settings, view.rebuilding, score, beat)
        refresh("board", board_of, lambda: encode(views.board(view, cue, self._style)))
        refresh("layers", (reading, [*cue.graphics]), lambda: encode(views.layers(reading, cue)))
        refresh("clip", clip, lambda: clip.content() if clip else b"null")
        return self._parts
