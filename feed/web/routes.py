"""The feed's HTTP routes. docs/feed.md describes each."""

import asyncio
import logging
from pathlib import Path

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from ...errors import PitchpulseError
from ...schema.frames import MAX_ID_LENGTH, SIDES
from ..state import views, vmix
from ..state.director import DEFAULT_MODES
from ..state.hub import Hub
from ..state.settings import MAIN, MAX_DELAY_S, OUTPUT_NAME, Change
from .access import Access, Right
from .files import CONTENT_TYPES, graphics_zip, served_files
from .sockets import MAX_CLIENTS, Sockets

log = logging.getLogger(__name__)

# An id may hold anything, slashes and braces too.
MATCH = r"{match:[\s\S]+}"
# Chromium 71 does not take 'self' to cover a WebSocket, and a template may be told of another feed.
PAGE_POLICY = (
    "default-src 'self'; connect-src 'self' ws: wss:; img-src 'self' http: https:; "
    "font-src 'self' http: https:; base-uri 'none'; form-action 'none'"
)


class Refused(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def reply(content: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(content), status=status, content_type="application/json")


class Routes:
    def __init__(self, hub: Hub, access: Access) -> None:
        self._hub = hub
        self._access = access
        self._sockets = Sockets(hub)
        self._saving = asyncio.Lock()

    def application(self) -> web.Application:
        app = web.Application(middlewares=[self._guard], client_max_size=4096)
        app.on_shutdown.append(self._shut_down)
        app.add_routes(
            [
                web.get("/", self._control_room),
                web.get("/{folder:control|graphics}/{name:.+}", self._file),
                web.get("/style/{name}", self._style_file),
                web.get("/graphics.zip", self._bundle),
                web.get("/healthz", self._healthz),
                web.get("/readyz", self._readyz),
                web.get("/metrics", self._metrics),
                web.get("/api/feed", self._about),
                web.get("/api/matches", self._matches),
                web.get(f"/api/matches/{MATCH}/latest", self._latest),
                web.get(f"/api/matches/{MATCH}/vmix", self._vmix),
                web.get(f"/api/matches/{MATCH}/history", self._history),
                web.get(f"/api/matches/{MATCH}/desk", self._desk),
                web.get(f"/api/matches/{MATCH}/settings", self._settings),
                web.post(f"/api/matches/{MATCH}/settings", self._change),
                web.get(f"/ws/matches/{MATCH}", self._socket),
            ]
        )
        return app

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Everything under /api and /ws needs the right to view. The rest says nothing of any match."""
        right = self._access.right(request)
        try:
            if not self._access.knows_host(request):
                raise Refused(
                    403, "without a token, the feed answers only as localhost or a loopback address"
                )
            if request.path.startswith(("/api/", "/ws/")):
                self._require(request, Right.VIEW)
            response = await handler(request)
        except Refused as refusal:
            response = reply({"error": str(refusal)}, refusal.status)
        if not response.prepared:
            response.headers.setdefault("Cache-Control", "no-store")
            response.headers.update({"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"})
            if right is Right.VIEW and request.path.startswith("/api/"):
                response.headers["Access-Control-Allow-Origin"] = "*"
            if response.status == 401:
                response.headers["WWW-Authenticate"] = "Bearer"
        return response

    def _require(self, request: web.Request, right: Right) -> None:
        if self._access.right(request) < right:
            raise Refused(*self._access.refusal(request))

    async def _shut_down(self, _: web.Application) -> None:
        self._sockets.drop_all()

    async def _control_room(self, request: web.Request) -> web.Response:
        """The same page goes with a 401: it then asks for the token."""
        locked = self._access.right(request) is Right.NONE and self._access.refusal(request)[0] == 401
        headers = {"Content-Security-Policy": f"{PAGE_POLICY}; frame-ancestors 'none'"}
        page = served_files()["control/index.html"]
        return web.Response(
            body=page, status=401 if locked else 200, content_type="text/html", headers=headers
        )

    async def _file(self, request: web.Request) -> web.Response:
        name = "{folder}/{name}".format_map(request.match_info)
        if name not in served_files() or name == "control/index.html":
            raise Refused(404, "no such file")
        # Any origin may load the code, as an OGraf renderer must. Only one with the key may frame a page.
        framers = "" if self._access.right(request) else "; frame-ancestors 'self'"
        headers = {
            "Content-Type": CONTENT_TYPES[Path(name).suffix],
            "Content-Security-Policy": PAGE_POLICY + framers,
            "Access-Control-Allow-Origin": "*",
        }
        return web.Response(body=served_files()[name], headers=headers)

    async def _style_file(self, request: web.Request) -> web.Response:
        if (content := self._hub.style.files.get(name := f"style/{request.match_info['name']}")) is None:
            raise Refused(404, "no such file")
        headers = {
            "Content-Type": CONTENT_TYPES[Path(name).suffix],
            "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
            "Access-Control-Allow-Origin": "*",
            "Cache-Control": "max-age=86400",
        }
        return web.Response(body=content, headers=headers)

    async def _bundle(self, _: web.Request) -> web.Response:
        return web.Response(body=await asyncio.to_thread(graphics_zip), content_type="application/zip")

    async def _healthz(self, _: web.Request) -> web.Response:
        """One thread does everything, so an answer is proof that it is not stuck."""
        return web.Response(text="ok\n")

    async def _readyz(self, _: web.Request) -> web.Response:
        problem = self._hub.problem
        return web.Response(text=f"{problem or 'ready'}\n", status=503 if problem else 200)

    async def _metrics(self, _: web.Request) -> web.Response:
        body = generate_latest(self._hub.metrics.registry)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def _about(self, request: web.Request) -> web.Response:
        self._require(request, Right.CONTROL)
        hub = self._hub
        return reply(
            {
                "problem": hub.problem,
                "rebuilding": hub.rebuilding,
                "clients": hub.client_count,
                "max_delay_s": MAX_DELAY_S,
                "view_key": self._access.view_key,
            }
        )

    async def _matches(self, request: web.Request) -> web.Response:
        hub, output = self._hub, _output(request)
        return reply(
            [
                views.summary(match_id, hub.view(match_id, output), hub.style)
                | {"clients": hub.watchers(match_id), "health": hub.health(match_id)}
                for match_id in sorted(hub.matches)
            ]
        )

    async def _latest(self, request: web.Request) -> web.Response:
        valuation = views.latest(self._hub.view(_match_id(request), _output(request)))
        if valuation is None:
            raise Refused(404, "no valuation of this match is due on air yet")
        return reply(valuation)

    async def _vmix(self, request: web.Request) -> web.Response:
        """Never a 404, since a title whose source fails goes on showing its last row."""
        match_id = _match_id(request)
        return reply([vmix.row(match_id, *self._hub.cued(match_id, _output(request)), self._hub.style)])

    async def _history(self, request: web.Request) -> web.Response:
        view, cue = self._hub.cued(_match_id(request), _output(request))
        if view.run is None:
            raise Refused(404, "no such match")
        return reply(views.board(view, cue, self._hub.style))

    async def _desk(self, request: web.Request) -> web.Response:
        view, cue = self._hub.cued(_match_id(request), output := _output(request))
        if (run := view.run) is None:
            raise Refused(404, "no such match")
        settings, line_ups = view.settings, run.line_ups
        players = [
            (side, one, line_ups[side].numbers.get(one), line_ups[side].names.get(one))
            for side in SIDES
            for one in line_ups[side].numbers | line_ups[side].names
        ]
        return reply(
            {
                "hidden": settings.hidden,
                "swapped": settings.swapped,
                "delay_s": settings.delay_s(output),
                "outputs": sorted({MAIN, *settings.delays, *settings.graphics}),
                "graphics": DEFAULT_MODES | settings.graphics.get(output, {}),
                "player": settings.player,
                "players": players,
                "replay": cue.replay and cue.replay.clip.listed.id,
                "replays": [clip.listed for _, clip in sorted(run.clips.kept.items(), reverse=True)],
            }
        )

    async def _settings(self, request: web.Request) -> web.Response:
        return reply(self._hub.store.settings(_match_id(request)))

    async def _change(self, request: web.Request) -> web.Response:
        self._require(request, Right.CONTROL)
        if request.content_type != "application/json":
            # A form on another site cannot send this type, even from a browser too old to name its origin.
            raise Refused(415, "send JSON, with Content-Type: application/json")
        try:
            change = msgspec.json.decode(await request.read(), type=Change)
            settings = self._hub.change(_match_id(request), _output(request), change)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, PitchpulseError) as error:
            raise Refused(400, str(error)) from None
        try:
            async with self._saving:
                await asyncio.to_thread(self._hub.store.save)
        except (OSError, PitchpulseError) as error:
            log.error("cannot save the operator's settings: %s", error)
            raise Refused(
                507, "the change is on air, but could not be saved: a restart will lose it"
            ) from None
        return reply(settings)

    async def _socket(self, request: web.Request) -> web.StreamResponse:
        if self._sockets.is_full():
            raise Refused(503, f"the feed has its limit of {MAX_CLIENTS} clients")
        return await self._sockets.serve(request, _match_id(request), _output(request))


def _match_id(request: web.Request) -> str:
    match_id = request.match_info["match"]
    if len(match_id) > MAX_ID_LENGTH or match_id != match_id.encode(errors="replace").decode():
        raise Refused(400, f"a match id is UTF-8 text of {MAX_ID_LENGTH} characters at most")
    return match_id


def _output(request: web.Request) -> str:
    output = request.query.get("output") or MAIN
    if not OUTPUT_NAME.fullmatch(output):
        raise Refused(400, "an output's name is up to 24 small letters, digits, '-' and '_'")
    return output
