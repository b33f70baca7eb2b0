"""`ingest`, as a process, between real sockets and a real broker."""

import asyncio
import json
import socket
import ssl
import subprocess
import threading
import time
from itertools import islice

import pytest
import trustme
from aiohttp import web
from support.processes import PITCHPULSE, environment, free_port, http_get, read_topic
from support.providers import FILES, epts_lines, load, paths, second_spectrum_lines, tracab_meta

from pitchpulse.schema.codec import decode, encode
from pitchpulse.schema.frames import Frame, Marker
from pitchpulse.stream import Engine
from pitchpulse.tracking.archive import read_chunks
from pitchpulse.tracking.examples import hawkeye_lines, tracab_lines

HALVES = hawkeye_lines()[:200] + hawkeye_lines()[1500:1700]
SECRET = "s3cret-t0ken"


def feed(name, folder):
    """The provider, its lines and its metadata files."""
    provider, meta = name.split()[0], folder / "meta.json"
    if name == "tracab long":
        meta.write_text(tracab_meta((1000, 0), (0, 0)))
        return provider, [*tracab_lines(HALVES[:200], 1000), *tracab_lines(HALVES[200:], 30_000)], [meta]
    if name == "tracab json":
        frames = json.loads(paths(name)[0].read_bytes())["FrameData"]
        return provider, [encode({"FrameData": [frame]}) for frame in frames], paths(name)[1:]
    if name == "secondspectrum":
        return provider, list(second_spectrum_lines(HALVES)), paths(name)[1:]
    if name == "skillcorner 2":
        frames = json.loads((FILES / "skillcorner_structured_data.json").read_bytes())[11_200:11_900]
        return provider, [*map(encode, frames)], [FILES / "skillcorner_match_data.json"]
    if name == "cdf":
        meta.write_text(
            '{"teams": {"home": {"name": "Rovers"}}, "venue": {"pitch_length": 104, "pitch_width": 67}}'
        )
        return provider, HALVES, [meta]
    if name == "epts long":
        return (
            provider,
            [*epts_lines(HALVES[:50], 450), *epts_lines(HALVES[200:250], 650)],
            paths("metrica epts")[:1],
        )
    if name == "epts":
        return provider, paths("metrica epts")[1].read_bytes().splitlines(), paths("metrica epts")[:1]
    return provider, [*filter(None, paths(name)[0].read_bytes().splitlines())], paths(name)[1:]


def converted(provider, lines, metas, folder):
    (folder / "tracking").write_bytes(b"\n".join(lines))
    return load(provider, [folder / "tracking", *metas])


def meta_options(metas):
    return [part for path in metas for part in ("--meta", path)]


def sent(settings, at_least):
    return [decode(record.value) for record in read_topic(settings, settings.frames_topic, at_least)]


def frames_of(messages):
    frames = [message for message in messages if isinstance(message, Frame)]
    for frame in frames:
        frame.run = None
    return frames


def wait_for_frames(process, settings, count):
    process.wait_for(lambda: len(frames_of(sent(settings, count))) >= count, f"{count} frames")


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(90)
        yield server


@pytest.mark.parametrize(
    "name",
    [
        "tracab",
        "tracab long",
        "tracab json",
        "secondspectrum",
        "statsperform",
        "skillcorner",
        "skillcorner 2",
        "pff",
        "epts",
        "epts long",
        "cdf",
    ],
)
def test_a_connection_lost_in_mid_line_gives_the_values_of_convert(name, run, settings, listener, tmp_path):
    provider, lines, metas = feed(name, tmp_path)
    expected, middle = converted(provider, lines, metas, tmp_path), len(lines) // 2
    address, record = f"tcp://127.0.0.1:{listener.getsockname()[1]}", tmp_path / "live.jsonl.gz"
    options = [*meta_options(metas), "--record", record]
    ingest = run(
        "ingest", provider, address, *options, settings=settings, env={"PITCHPULSE_SOURCE_LOGIN": SECRET}
    )
    first = b"\r\n".join([*lines[:middle], lines[middle][: len(lines[middle]) // 2]])
    for data in (first, b"\r\n".join([*lines[middle - 2 :], b""])):
        with listener.accept()[0] as connection:
            assert connection.makefile("rb").readline() == f"{SECRET}\n".encode()
            for start in range(0, len(data), 1337):
                connection.sendall(data[start : start + 1337])
    wait_for_frames(ingest, settings, len(expected))
    assert ingest.stop() == 0

    messages = sent(settings, len(expected) + 1)
    assert [decode(line) for chunk in read_chunks(str(record)) for line in chunk.lines] == messages[:-1]
    markers = [one.event for one in messages if isinstance(one, Marker)]
    assert markers[-1] == "match_end"
    assert markers.count("period_end") >= len({frame.period for frame in expected}) - 1
    assert frames_of(messages) == expected
    live, filed = (Engine().process([*map(encode, one)]).valuations for one in (messages, expected))
    assert [(v.frame_id, v.status, v.threat, v.ball) for v in live] == [
        (v.frame_id, v.status, v.threat, v.ball) for v in filed
    ]
    assert name in ("tracab", "tracab json", "skillcorner", "epts") or any(
        valuation.threat for valuation in live
    )
    assert "lines torn off by a lost connection (1)" in ingest.output()
    assert SECRET not in ingest.output()


@pytest.mark.parametrize("torn", [False, True])
def test_udp_takes_a_frame_to_a_datagram_or_lines_torn_across_them(torn, run, settings, tmp_path):
    provider, lines, metas = feed("tracab long", tmp_path)
    lines, port = lines[:60], free_port()
    ingest = run("ingest", provider, f"udp://127.0.0.1:{port}", *meta_options(metas), settings=settings)
    ingest.wait_for_output("reading udp://")
    data = b"\n".join([*lines, b""])
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for datagram in [data[at : at + 500] for at in range(0, len(data), 500)] if torn else lines:
            sender.sendto(datagram, ("127.0.0.1", port))
            time.sleep(0.002)
    assert frames_of(sent(settings, 60)) == converted(provider, lines, metas, tmp_path)


@pytest.fixture
def web_server():
    """`start(handler, tls)` serves on a thread, and returns the port."""
    loop, runners = asyncio.new_event_loop(), []
    threading.Thread(target=loop.run_forever, daemon=True).start()

    async def serve(handler, tls, port):
        app = web.Application()
        app.router.add_get("/{path:.*}", handler)
        runners.append(web.AppRunner(app, shutdown_timeout=0.1))
        await runners[-1].setup()
        await web.TCPSite(runners[-1], "127.0.0.1", port, ssl_context=tls).start()
        return port

    yield lambda handler, tls=None: asyncio.run_coroutine_threadsafe(
        serve(handler, tls, free_port()), loop
    ).result()
    for runner in runners:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
    loop.call_soon_threadsafe(loop.stop)


def test_a_secure_websocket_logs_in_again_after_a_refusal_and_a_drop(run, settings, web_server, tmp_path):
    provider, lines, metas = feed("secondspectrum", tmp_path)
    authority, tls, logins = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), []
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    async def handler(request):
        logins.append(request.headers.get("Authorization"))
        if len(logins) == 1:
            raise web.HTTPUnauthorized(text=SECRET)
        connection = web.WebSocketResponse()
        await connection.prepare(request)
        await connection.send_str("welcome, " + await connection.receive_str())
        await connection.send_str("\n")
        for line in lines[:100] if len(logins) == 2 else lines[100:]:
            await connection.send_str(json.dumps(json.loads(line), indent=len(logins) - 2 or None))
        if len(logins) > 2:
            await connection.receive()
        return connection

    address = f"wss://127.0.0.1:{web_server(handler, tls)}/live?token={SECRET}"
    options = [
        *meta_options(metas),
        "--source-ca",
        tmp_path / "ca.pem",
        "--login",
        SECRET,
        "--log-level",
        "debug",
    ]
    env = {"PITCHPULSE_SOURCE_HEADER": f"Authorization: Bearer {SECRET}"}
    ingest = run("ingest", provider, address, *options, settings=settings, env=env)
    wait_for_frames(ingest, settings, len(lines))
    assert ingest.stop() == 0
    assert frames_of(sent(settings, len(lines))) == converted(provider, lines, metas, tmp_path)
    assert logins == [f"Bearer {SECRET}"] * 3
    assert "HTTP status 401" in ingest.output()
    assert SECRET not in ingest.output()


def test_a_login_does_not_follow_a_redirect(run, settings, web_server, tmp_path):
    asked = []

    async def handler(request):
        asked.append(request.path)
        raise web.HTTPFound("/elsewhere")

    provider, _, metas = feed("cdf", tmp_path)
    address = f"ws://127.0.0.1:{web_server(handler)}/live"
    run("ingest", provider, address, *meta_options(metas), settings=settings).wait_for_output("it redirects")
    assert {*asked} == {"/live"}


def test_a_growing_file_with_a_changed_line_up_and_a_break(run, settings, tmp_path):
    meta, source, port = tmp_path / "meta.json", tmp_path / "live.dat", free_port()
    meta.write_text(tracab_meta((1000, 0), players=[(1, "Before")]))
    ingest = run("ingest", "tracab", source, "--meta", meta, "--metrics-port", port, settings=settings)
    ingest.wait_for_output("Trying again")
    lines = tracab_lines(HALVES, 1000 + 45 * 60 * 25)

    def gauge(name):
        return float(http_get(port, "/metrics")[1].split(f"\npitchpulse_ingest_{name} ")[1].split()[0])

    with source.open("wb", buffering=0) as file:
        data = b"\n".join([*islice(lines, 20), b""])
        file.write(data[:-300])
        wait_for_frames(ingest, settings, 19)
        meta.write_text('{"PitchLongSide": 10')
        ingest.wait_for_output("the old is kept")
        meta.write_text(tracab_meta((1000, 0), players=[(1, "After")]))
        ingest.wait_for_output("has been read again")
        file.write(data[-300:])
        names = [frame.teams.home.players[0].name for frame in sent(settings, 20)]
        assert names == ["Before", *[None] * 18, "After"]
        ingest.wait_for(lambda: gauge("silent_seconds") > 4, "a silence")
        assert (gauge("playing"), gauge("connected")) == (1, 1)  # The ball was in play, so it is no break.
        file.write(next(lines).replace(b"Alive", b"Dead") + b"\n")
    assert sent(settings, 22)[-1].event == "period_end"
    assert gauge("playing") == 0


def test_standard_input_ends_the_match_and_passes_official_events_on(settings, tmp_path):
    provider, lines, metas = feed("cdf", tmp_path)
    goal = b'{"event": "goal", "match": {"id": "hawkeye"}, "team": "home"}'
    command = [*PITCHPULSE, "ingest", provider, "-", "--meta", metas[0], "--match-id", "final"]

    def pipe(data):
        return subprocess.run(command, input=data, env=environment(settings), capture_output=True, timeout=90)

    done = pipe(b"\n".join([*lines[:5], b"{not json", goal, lines[5]]))
    assert (done.returncode, b"line 6: not a CDF frame" in done.stderr) == (0, True)
    messages = sent(settings, 8)
    assert [getattr(one, "event", None) for one in messages] == [*[None] * 5, "goal", None, "match_end"]
    assert {one.match.id for one in messages} == {"final"}
    assert b"no usable cdf frame" in pipe(b"hello\n").stderr
