"""The overlays and the control room in a real browser, played as OBS, CasparCG and OGraf would."""

import io
import json
import re
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

import pytest
from PIL import Image
from support.on_air import (
    LIVE,
    OVERLAYS,
    SHOT,
    Studio,
    checked_page,
    chromium,
    event,
    field,
    marker,
    overlay,
    wait_for_text,
    wait_until_off,
    wait_until_on,
)
from support.processes import wait_until

from pitchpulse.feed.state.settings import Change
from pitchpulse.feed.style import Style
from pitchpulse.feed.web.files import STATIC, graphics_zip

ODD_ID = "<img src=x onerror=x()>/\"é'"


@pytest.fixture(scope="module")
def graphics(tmp_path_factory):
    """The folder that a user gets by unpacking /graphics.zip."""
    folder = tmp_path_factory.mktemp("graphics")
    zipfile.ZipFile(io.BytesIO(graphics_zip())).extractall(folder)
    return folder / "pitchpulse"


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    with checked_page(browser) as opened:
        yield opened


@pytest.fixture
def studio():
    with Studio(stale_after_s=20) as feed:
        yield feed.play_everything("a&b", ODD_ID)


@pytest.fixture
def renderer(graphics, tmp_path):
    """Another origin, with its own copy of the overlays."""
    (tmp_path / "index.html").write_text("<!doctype html><body></body>")
    (tmp_path / "pitchpulse").symlink_to(graphics)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}/"
    server.shutdown()
    server.server_close()


def painted(page):
    """The box around every pixel that is not transparent."""
    return (
        Image.open(io.BytesIO(page.screenshot(omit_background=True)))
        .convert("RGBA")
        .getchannel("A")
        .getbbox()
    )


def test_the_overlays_show_the_values_title_safe_on_a_clear_page(page, studio):
    page.set_viewport_size({"width": 1920, "height": 1080})
    page.goto(f"{studio.url}graphics/all.html?match=m")
    wait_until_on(page, *LIVE)
    for name, part, text in [
        ("meter", "value", "20"),
        ("meter", "delta", "+7"),
        ("meter", "team", "Rovers"),
        ("pitch", "value", "20%"),
        ("goal", "chance", "31%"),
        ("goal", "keeper", "1.5 m away"),
        ("surge", "swing", "+26"),
    ]:
        wait_for_text(field(page, name, part), text)
    assert field(page, "goal", "cells").locator("rect").count() == len(SHOT["chances"])
    assert page.evaluate("[...document.fonts].map((face) => face.status)") == ["loaded"] * 6
    left, top, right, bottom = painted(page)
    assert left >= 95 and top >= 53 and right <= 1825 and bottom <= 1027
    studio.call(studio.hub.change, "m", "main", Change(hidden=True))
    wait_until_off(page, *LIVE)
    assert painted(page) is None


def test_a_loose_ball_shows_no_shot_and_a_dead_one_no_number(page, studio):
    page.goto(f"{studio.url}graphics/all.html?match=m")
    wait_until_on(page, "meter", "goal", "surge")
    studio.scene = {"shot": None, "carrier": None}
    wait_until_off(page, "goal")
    studio.scene = {"status": "dead_ball"}
    wait_for_text(field(page, "meter", "team"), "Ball out of play")
    wait_until_off(page, "surge")
    wait_until(lambda: field(page, "meter", "figures").get_attribute("opacity") == "0")


def test_the_pitch_is_drawn_the_way_the_teams_play(page, studio):
    def corner():
        placed = field(page, "pitch", "players").locator("g").first.get_attribute("transform")
        x, y = map(float, re.findall(r"[\d.]+", placed))
        return ("top" if y < 203 else "bottom", "left" if x < 250 else "right")

    page.goto(f"{studio.url}graphics/pitch.html?match=m")
    assert corner() == ("top", "right")
    studio.frame_options = {"ends_swapped": True}
    wait_until(lambda: corner() == ("bottom", "left"))
    studio.call(studio.hub.change, "m", "main", Change(swapped=True))
    wait_until(lambda: corner() == ("top", "right"))


def test_a_hung_feed_leaves_no_frozen_number(page):
    with Studio() as studio:
        studio.play_everything()
        page.goto(f"{studio.url}graphics/meter.html?match=m")
        wait_until_on(page, "meter")
        thaw = threading.Event()
        threading.Thread(target=studio.call, args=(thaw.wait, 60)).start()
        wait_until_off(page, "meter")
        thaw.set()
        wait_until_on(page, "meter")


def test_momentum_can_stay_up_at_half_time(page, studio):
    page.goto(f"{studio.url}graphics/all.html?match=m&breaks=1")
    wait_until_on(page, "momentum")
    studio.playing = False
    studio.call(lambda: studio.hub.add_frame(marker("period_end"), studio.hub.now()))
    wait_until_off(page, "meter")
    wait_for_text(field(page, "momentum", "clock"), "HALF TIME")
    wait_until_on(page, "momentum")


def test_a_team_named_script_stays_text(page, studio):
    name = "<script>x()</script>"
    studio.match = ODD_ID
    studio.frame_options = {"names": (name, "Borussia " * 20), "colours": ("url(//x.example)", "red;")}
    page.goto(f"{studio.url}?{urlencode({'match': studio.match})}")
    wait_until_on(page, *LIVE)
    for shown in (
        field(page, "meter", "team"),
        field(page, "surge", "team"),
        page.locator(".match[aria-current=true] bdi").first,
    ):
        wait_for_text(shown, name)
    for each in ("momentum", "pitch", "goal"):
        assert name in overlay(page, each).text_content()
    wait_for_text(page.locator(".match[aria-current=true] .id"), studio.match)
    assert page.locator("main script, main img").count() == 0
    long_name = overlay(page, "momentum").get_by_text("Borussia")
    assert long_name.text_content().endswith("…")
    assert long_name.evaluate("(text) => text.getComputedTextLength()") < 470


def test_casparcg_plays_a_file_template(graphics, page, studio):
    data = {"feed": studio.url, "match": "m", "key": studio.hub.store.view_key}
    page.goto((graphics / "all.html").as_uri())
    page.evaluate("(data) => update(data)", json.dumps(data))
    wait_until(lambda: studio.hub.client_count == 1)
    page.wait_for_timeout(200)
    assert painted(page) is None
    page.evaluate("play(); next()")
    wait_until_on(page, *LIVE)
    page.evaluate("stop()")
    wait_until_off(page, *LIVE)
    studio.match, studio.scene = "a&b", {"threat": 0.61}
    xml = '<componentData id="match"><data id="text" value="a&amp;b"/></componentData>'
    xml = f"<templateData>{xml}</templateData>"
    page.evaluate("(data) => { update(data); play(); }", xml)
    wait_for_text(field(page, "meter", "value"), "61")
    page.evaluate("remove(); play()")
    wait_until(lambda: studio.hub.client_count == 0)
    assert painted(page) is None


def test_an_ograf_renderer_on_another_origin_plays_each_graphic(page, studio, renderer):
    def call(action, argument="{}"):
        return page.evaluate(f"Promise.all(graphics.map((graphic) => graphic.{action}({argument})))")

    page.goto(renderer)
    page.evaluate(
        """async (bases) => {
          window.graphics = [];
          for (const [name, base] of bases) {
            const manifest = await (await fetch(`${base}${name}.ograf.json`)).json();
            customElements.define(`test-${name}`, (await import(base + manifest.main)).default);
            graphics.push(document.body.appendChild(document.createElement(`test-${name}`)));
          }
        }""",
        [
            (name, f"{studio.url}graphics/" if name == "surge" else f"{renderer}pitchpulse/")
            for name in OVERLAYS
        ],
    )
    data = json.dumps({"feed": studio.url, "key": studio.hub.store.view_key})
    assert {answer["statusCode"] for answer in call("load", f"{{data: {data}, renderType: 'realtime'}}")} == {
        200
    }
    call("updateAction", "{data: {match: 'm'}}")
    assert [answer["currentStep"] for answer in call("playAction", "{delta: 1}")] == [0] * len(OVERLAYS)
    wait_until_on(page, *LIVE)
    wait_for_text(field(page, "meter", "value"), "20")
    assert call("updateAction", "{data: {feed: 'http://'}}")[0]["statusCode"] == 400
    assert call("customAction", "{id: 'none'}")[0]["statusCode"] == 404
    assert call("playAction", "{delta: 1, skipAnimation: true}")[0]["currentStep"] is None
    wait_until_off(page, *LIVE)
    page.evaluate(
        "Promise.all(graphics.flatMap((g) => [g.playAction({}), g.stopAction({}), g.playAction({goto: 0})]))"
    )
    wait_until_on(page, *LIVE)
    call("stopAction")
    wait_until_off(page, *LIVE)
    call("dispose")
    wait_until(lambda: studio.hub.client_count == 0)


def test_another_sites_page_gets_nothing(page, studio, renderer):
    page.goto(renderer)
    outcomes = page.evaluate(
        """(feed) => Promise.all([
          fetch(`${feed}api/matches`).then(() => "read", () => "refused"),
          fetch(`${feed}api/matches/m/settings`, {method: "POST", mode: "no-cors", body: '{"delay_s": 9}'})
            .then(() => "sent", () => "sent"),
          new Promise((resolve) => {
            const socket = new WebSocket(`${feed.replace("http", "ws")}ws/matches/m`);
            socket.onopen = () => resolve("read");
            socket.onerror = () => resolve("refused");
          }),
        ])""",
        studio.url,
    )
    assert outcomes == ["refused", "sent", "refused"]
    assert studio.hub.store.settings("m").delays == {}


def texts_of(page):
    """Each visible text's words, size, and whether it lies within its graphic."""
    return page.evaluate(
        """() => [...document.querySelectorAll("svg > g[opacity='1']")].flatMap((group) => {
          const [x, y, width, height] = PitchPulse.overlays[group.parentNode.dataset.overlay].box;
          return [...group.querySelectorAll("text")].filter((text) => text.textContent).map((text) => {
            const box = text.getBoundingClientRect();
            const inside = box.left >= x - 1 && box.right <= x + width + 1;
            return [text.textContent, Number(text.getAttribute("font-size")), inside, text.dataset.field];
          });
        })"""
    )


def test_a_house_style_changes_every_card_and_its_text_fits_and_can_be_read(page, tmp_path):
    (tmp_path / "crest.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2"><circle r="2"/></svg>'
    )
    font = STATIC / "graphics/fonts/barlow-latin-700.woff2"
    (tmp_path / "house.toml").write_text(
        f"""language = "de"
        colours = {{ panel = "#fafafa", text = "#111" }}
        typeface.regular = "{font}"
        teams.rovers = {{ name = "Borussia Mönchengladbach", crest = "crest.svg" }}
        words.momentum = "Druck"
        """
    )
    page.set_viewport_size({"width": 1920, "height": 1080})
    names = ("meter", "momentum", "pitch", "shot", "set_piece", "score", "player", "board")
    with Studio(stale_after_s=20, style=Style(tmp_path / "house.toml")) as studio:
        studio.call(
            studio.hub.change, "m", "main", Change(graphics=dict.fromkeys(names, "on"), player=("home", "h1"))
        )
        studio.scene = {
            "status": "set_piece",
            "restart": "corner",
            "team": "home",
            "threat": 0.3,
            "goal": 0.03,
        }
        studio.playing = True
        studio.call(
            lambda: studio.hub.add_event(event(1, "shot", xg=0.31, speed=25, shot=SHOT), studio.hub.now())
        )
        page.goto(f"{studio.url}graphics/all.html?match=m")
        wait_until_on(page, *names)
        page.wait_for_function(
            "() => [...document.fonts].filter((face) => face.status === 'loaded').length === 8"
        )
        wait_for_text(field(page, "shot", "figure"), ["0,31", "90", "13"])
        wait_for_text(field(page, "set_piece", "title"), "ECKE")
        wait_for_text(field(page, "momentum", "title"), "DRUCK")
        wait_for_text(field(page, "player", "name"), "Ada Striker")
        wait_for_text(field(page, "score", "xg"), ["0,31 xG", "0,00 xG"])
        assert overlay(page, "board").locator("rect").first.get_attribute("fill") == "#fafafa"
        crest = overlay(page, "score").locator("image").first.get_attribute("href")
        assert page.request.get(crest).headers["content-type"] == "image/svg+xml"
        texts = texts_of(page)
        assert [
            words
            for words, size, inside, part in texts
            if not inside or size < (16 if part == "shirt" else 20)
        ] == []
        assert not {"Rovers", "Passes", "Possession", "THREAT"} & {words for words, *_ in texts}


def test_the_keeper_shows_at_a_tight_angle_and_never_hides_the_target(page, studio):
    studio.scene = {
        "shot": SHOT | {"ball": [47, 14], "keeper": [50, 1.5], "target": [-3.2, 0.3], "keeper_saving": 0.001}
    }
    page.goto(f"{studio.url}graphics/goal.html?match=m")
    wait_for_text(field(page, "goal", "keeper"), "Well placed")
    keeper = field(page, "goal", "goalkeeper").and_(page.locator("[opacity='1']"))
    wait_until(lambda: 30 < float(re.findall(r"[\d.]+", keeper.get_attribute("transform"))[0]) < 427 - 40)


@pytest.mark.parametrize("name", OVERLAYS)
def test_a_manifest_has_what_ograf_requires(graphics, name):
    manifest = json.loads((graphics / f"{name}.ograf.json").read_text())
    assert {"$schema", "id", "name", "main", "supportsRealTime", "supportsNonRealTime"} <= manifest.keys()
    assert (graphics / manifest["main"]).is_file()


def test_the_overlays_use_nothing_that_chromium_71_lacks(graphics):
    too_new = (
        r"\?\.|\?\?|\|\|=|&&=|\d_\d|\bstatic\b|this\.#|globalThis|fromEntries|allSettled|matchAll|replaceAll"
        r"|replaceChildren|structuredClone|\.at\(|findLast|adoptedStyleSheets|\binset\b|aspect-ratio"
    )
    sources = [*graphics.glob("**/*.*js"), *graphics.glob("**/*.css")]
    assert len(sources) > 10
    assert [(path.name, found) for path in sources for found in re.findall(too_new, path.read_text())] == []
