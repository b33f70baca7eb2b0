"""One output of one match, and the clients that watch it."""

from typing import Protocol

from msgspec.json import encode

from . import views
from .views import View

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


class Channel:
    """Encodes each picture once. A client that is not ready misses it, and later gets the newest."""

    def __init__(self, match_id: str, output: str) -> None:
        self.match_id = match_id
        self.output = output
        self.clients: dict[Client, bytes | None] = {}
        """Each with the board that it last got."""
        self._behind: set[Client] = set()
        self._showing: tuple[object, ...] = ()
        self._sent = 0.0
        self._board = b""
        self._board_of: tuple[object, ...] = ()
        self._board_made = 0.0

    def join(self, client: Client) -> None:
        self.clients[client] = None
        self._behind.add(client)

    def leave(self, client: Client) -> None:
        del self.clients[client]
        self._behind.discard(client)

    def publish(self, view: View, now: float) -> int:
        """Send `view` to those who lack it. Returns how many slow clients had to miss a new picture."""
        showing = (view.state, view.moment, view.settings)
        is_news = showing != self._showing or abs(now - self._sent) >= HEARTBEAT_S
        if not (is_news or self._behind):
            return 0
        if is_news:
            self._showing, self._sent = showing, now
        self._refresh_board(view, now)
        payload = encode(views.picture(self.match_id, view, now))
        brief, full, board = text_frame(payload), b"", self._board
        behind = set()
        for client in self.clients if is_news else self._behind:
            if self.clients[client] is board:
                sent = client.offer(brief)
            else:
                full = full or text_frame(b'%s,"board":%s}' % (payload[:-1], board))
                if sent := client.offer(full):
                    self.clients[client] = board
            if not sent:
                behind.add(client)
        self._behind = behind
        return len(behind) if is_news else 0

    def _refresh_board(self, view: View, now: float) -> None:
        board_of = (view.run, view.state, view.settings, view.rebuilding)
        if board_of != self._board_of or abs(now - self._board_made) >= BOARD_EVERY_S:
            self._board_of, self._board_made = board_of, now
            if (board := encode(views.board(view))) != self._board:
                self._board = board
