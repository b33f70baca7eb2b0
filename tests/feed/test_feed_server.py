"""The feed's routes, and who may use them."""

import asyncio
import http.client
import io
import json
import logging
import socket
import time
import zipfile
from urllib.parse import quote

import aiohttp
import pytest
from support.on_air import TOKEN, Studio, frame, valuation
from support.processes import wait_until

from pitchpulse.feed.state.channel import text_frame
from pitchpulse.feed.state.settings import Settings, SettingsStore
from pitchpulse.feed.web import sockets

JSON = {"Content-Type": "application/json"}
BEARER = {"Authorization": f"Bearer {TOKEN}"}
OTHER_SITE = {"Origin": "http://other.example"}
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
DATA_PATHS = ["/api/feed", "/api/matches", "/ws/matches/m"] + [
    f"/api/matches/m/{route}" for route in ("latest", "vmix", "history", "settings", "desk")
]


@pytest.fixture
def studio():
    with Studio(stale_after_s=600) as feed:
        feed.air(valuation(1, 0.25))
        yield feed


@pytest.fixture(scope="module")
def locked():
    with Studio(TOKEN, stale_after_s=600) as feed:
        feed.air(valuation(1, 0.25))
        yield feed


def ask(studio, path, headers=None, body=None):
    connection = http.client.HTTPConnection("127.0.0.1", studio.port, timeout=60)
    headers = (UPGRADE if path.startswith("/ws") else {}) | (headers or {})
    connection.request("GET" if body is None else "POST", path, body, headers)
    response = connection.getresponse()
    response.body = response.read()
    connection.close()
    return response


def get(studio, path, headers=None):
    return json.loads(ask(studio, path, headers).body)


def first_picture(studio, path):
    async def receive():
        async with aiohttp.ClientSession() as session, session.ws_connect(studio.url + path) as live:
            return await live.receive_json(timeout=60)

    return asyncio.run(receive())


def test_latest_is_the_valuation_as_it_was_written(studio):
    assert json.loads(valuation(1, 0.25)).items() <= get(studio, "/api/matches/m/latest").items()
    assert [(row["id"], row["state"]) for row in get(studio, "/api/matches")] == [("m", "on_air")]
    assert get(studio, "/api/matches/m/history")["momentum"] == [["first_half", 0, 0.25, 0]]
    assert ask(studio, "/api/matches/other/latest").status == 404


def test_vmix_gets_a_blank_row_of_the_same_shape_before_the_match(studio):
    [before], [during] = get(studio, "/api/matches/tomorrow/vmix"), get(studio, "/api/matches/m/vmix")
    assert list(before) == list(during)
    assert (before["threat"], during["threat"]) == ("", "25%")
    assert all(isinstance(text, str) for text in during.values())


@pytest.mark.parametrize(
    "match", ["2026/27/latest", "a b?c#d&e=%2F+", "\"<i>{'}\\", "浦和–الأهلي ⚽", "a\nb", "a/../b"]
)
def test_any_match_id_works_on_every_route(studio, match):
    studio.air(valuation(1, match=match))
    encoded = quote(match, safe="")
    assert get(studio, f"/api/matches/{encoded}/latest")["match"] == match
    assert get(studio, f"/api/matches/{encoded}/vmix")[0]["threat"] == "20%"
    assert first_picture(studio, f"ws/matches/{encoded}")["valuation"]["match"] == match


def test_changes_reach_the_polled_routes_and_the_file(tmp_path):
    with Studio(store=SettingsStore(tmp_path / "state.json"), stale_after_s=600) as studio:
        studio.air(valuation(1))
        assert ask(studio, "/api/matches/m/settings?output=late", JSON, '{"delay_s": 60}').status == 200
        assert get(studio, "/api/matches/m/vmix?output=late")[0]["status"] == "waiting"
        assert get(studio, "/api/matches/m/latest")["threat"] == 0.2
        ask(studio, "/api/matches/m/settings", JSON, '{"hidden": true}')
        assert get(studio, "/api/matches/m/latest")["threat"] is None
    kept = SettingsStore(tmp_path / "state.json").settings("m")
    assert (kept.hidden, kept.delays) == (True, {"late": 60})


def test_bad_requests_are_refused_with_the_cause(studio):
    for body in (
        '{"delay_s": -1}',
        '{"delay_s": 61}',
        '{"delay": 1}',
        '{"hidden": "no"}',
        '{"graphics": {"metre": "on"}}',
        '{"strike_goal": "last"}',
        '{"replay": {"playing": false}}',
        '{"remove_output": true}',
        "NaN",
        b"\xff",
        "",
    ):
        response = ask(studio, "/api/matches/m/settings", JSON, body)
        assert response.status == 400 and json.loads(response.body)["error"]
    assert ask(studio, "/api/matches/m/settings", JSON, " " * 5000).status == 413
    assert ask(studio, "/api/matches/m/vmix?output=No%20good").status == 400
    assert ask(studio, f"/ws/matches/{'m' * 201}").status == 400
    assert ask(studio, "/graphics/../../hub.py").status == ask(studio, "/graphics/lib").status == 404
    assert studio.hub.store.settings("m") == Settings()


@pytest.mark.parametrize(
    "headers",
    [
        OTHER_SITE,
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "127.0.0.1.rebound.example"},
    ],
)
def test_another_site_can_neither_read_nor_change(studio, headers):
    for path in DATA_PATHS:
        response = ask(studio, path, headers)
        assert (response.status, response.headers["Access-Control-Allow-Origin"]) == (403, None)
    assert ask(studio, "/api/matches/m/settings", JSON | headers, '{"delay_s": 9}').status == 403
    assert studio.hub.store.settings("m").delays == {}


def test_a_form_cannot_change_the_delay(studio):
    form = {"Content-Type": "text/plain"}
    assert ask(studio, "/api/matches/m/settings", form, '{"delay_s": 9}').status == 415


def test_the_view_key_watches_from_any_origin_and_changes_nothing(studio, locked):
    for feed in (studio, locked):
        key = get(feed, "/api/feed", BEARER)["view_key"]
        response = ask(feed, f"/api/matches/m/latest?key={key}", OTHER_SITE)
        assert (response.status, response.headers["Access-Control-Allow-Origin"]) == (200, "*")
        assert ask(feed, f"/ws/matches/m?key={key}", {"Origin": "file://"}).status == 101
        assert ask(feed, f"/api/matches/m/settings?key={key}", JSON | OTHER_SITE, "{}").status == 403
    assert ask(locked, f"/api/matches/m/settings?key={key}", JSON, "{}").status == 403


def test_with_a_token_everything_about_a_match_needs_it(locked):
    for path in ["/", *DATA_PATHS]:
        for wrong in ("", "?token=", f"?token={TOKEN[:-1]}", "?key=%C3%A9"):
            assert ask(locked, path + wrong).status == 401
        assert ask(locked, path, BEARER | {"Host": "feed.example"}).status in (200, 101)
        assert ask(locked, f"{path}?token={TOKEN}").status in (200, 101)
    assert ask(locked, "/api/matches/m/settings", JSON, "{}").status == 401
    assert ask(locked, "/api/matches/m/settings", JSON | BEARER, "{}").status == 200
    assert [ask(locked, path).status for path in ("/healthz", "/readyz", "/metrics")] == [200] * 3


def test_the_token_reaches_no_log(locked, caplog):
    caplog.set_level(logging.DEBUG)
    ask(locked, f"/api/matches?token={TOKEN}")
    for request in (f"GET /?token={TOKEN}\x01 HTTP/1.1\r\n\r\n", f"GET / HTTP/1.1\r\nBearer {TOKEN}\r\n\r\n"):
        with socket.create_connection(("127.0.0.1", locked.port), 60) as connection:
            connection.sendall(request.encode())
            assert b" 400 " in connection.recv(100)
    assert TOKEN not in caplog.text


def test_only_a_key_holder_may_frame_an_overlay_and_nobody_the_control_room(studio):
    def policy(path):
        return ask(studio, path, {"Sec-Fetch-Site": "cross-site"}).headers["Content-Security-Policy"]

    assert "frame-ancestors 'none'" in policy("/")
    assert "frame-ancestors 'self'" in policy("/graphics/meter.html")
    assert "frame-ancestors" not in policy(f"/graphics/meter.html?key={studio.hub.store.view_key}")


def test_a_client_that_stops_reading_holds_nobody_up_and_gets_no_queue(studio):
    with socket.socket() as slow:
        slow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        slow.settimeout(60)
        slow.connect(("127.0.0.1", studio.port))
        headers = "".join(f"{name}: {value}\r\n" for name, value in UPGRADE.items())
        slow.sendall(f"GET /ws/matches/m HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n".encode())
        wait_until(lambda: studio.hub.client_count == 1)

        def flood():
            for n in range(2, 3001):
                studio.hub.add_frame(frame(n), time.time())
                studio.hub.add_valuation(valuation(n), time.time())
                studio.hub.flush()

        studio.call(flood)
        assert first_picture(studio, "ws/matches/m")["valuation"]["frame_id"] == 3000
        received = b""
        while b'"frame_id":3000' not in received:
            received += slow.recv(65_536)
        assert received.count(b'"frame_id"') < 1500
    wait_until(lambda: studio.hub.client_count == 0)


def test_clients_past_the_limit_are_refused(studio, monkeypatch):
    monkeypatch.setattr(sockets, "MAX_CLIENTS", 0)
    assert ask(studio, "/ws/matches/m").status == 503


def test_frames_of_every_length_have_the_right_header():
    assert text_frame(b"x" * 125)[:2] == bytes.fromhex("817d")
    assert text_frame(b"x" * 126)[:4] == bytes.fromhex("817e007e")
    assert text_frame(b"x" * 65_536)[:10] == bytes.fromhex("817f0000000000010000")


def test_the_download_holds_the_overlays_and_no_secret(studio):
    bundle = zipfile.ZipFile(io.BytesIO(ask(studio, "/graphics.zip").body))
    assert {"pitchpulse/meter.ograf.json", "pitchpulse/fonts/OFL.txt"} <= set(bundle.namelist())
    assert {entry.external_attr >> 16 & 0o777 for entry in bundle.infolist()} == {0o644}
    assert not any(studio.hub.store.view_key.encode() in bundle.read(name) for name in bundle.namelist())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--token", "short"], "16 to 256"),
        (["--stale-after", "nan"], "--stale-after"),
    ],
)
def test_the_command_refuses_to_start_unsafely(run, tmp_path, options, cause):
    feed = run("feed", "--port", 0, "--state", tmp_path / "state.json", *options)
    assert feed.wait() == 1
    assert cause in feed.output() and "Traceback" not in feed.output()
