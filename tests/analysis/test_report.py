import csv
import json
import random
import re
import subprocess
import sys
from collections import Counter
from xml.etree import ElementTree

import pytest
from lxml import html
from msgspec import structs
from playwright.sync_api import sync_playwright
from support.processes import tool
from support.providers import converted
from typer.testing import CliRunner

from pitchpulse.analysis.report import collect, findings, scenes
from pitchpulse.cli.app import app
from pitchpulse.schema.outputs import Valuation
from pitchpulse.stream import Engine
from pitchpulse.tracking.convert import write_match
from pitchpulse.tracking.examples import hawkeye_lines, match_lines

SECTIONS = ["momentum", "phases", "seconds", "passages", "situations", "players", "coverage"]
HOSTILE = '<script>document.title="x"</script>"><img src=x>'


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def report(folder, lines, *options):
    (folder / "match.jsonl").write_bytes(b"\n".join(lines))
    result = run("report", folder / "match.jsonl", "-o", folder / "report.html", *options)
    if result.exception:
        raise result.exception
    return html.parse(folder / "report.html").getroot()


def changed(lines, change):
    frames = [json.loads(line) for line in lines]
    for frame in frames:
        change(frame)
    return [json.dumps(frame).encode() for frame in frames]


def cells(page, section):
    rows = page.xpath(f"//section[@class='{section}']//tbody/tr")
    return [[cell.text_content().strip() for cell in row] for row in rows]


def number(text):
    return float(text.replace("−", "-").rstrip("%"))


def moments(values, carriers=None, xs=None, step_ms=1000):
    """A phase of the away team, which attacks -x."""
    made = []
    for at, value in enumerate(values):
        valuation = Valuation("m", None, at, at, "first_half", "", None, "live", "test", team="away", phase=0)
        valuation.carrier = carriers[at] if carriers else None
        valuation.ball, valuation.direction = (xs[at] if xs else 0.0, 5.0), -1
        valuation.swing = value - values[max(at - 4000 // step_ms, 0)]
        made.append(findings.LiveFrame(at * step_ms, value, valuation, b""))
    return made


def test_a_player_is_credited_with_his_carry_and_his_pass():
    phase = moments([0.1, 0.15, 0.2, 0.4, 0.45, 0.3, 0.9], ["a", "a", None, "b", None, "b", None])
    credits = {player: (c.spells, c.seconds, c.carrying, c.passing) for player, c in findings.credits(phase)}
    assert credits == {"a": pytest.approx((1, 1, 0.05, 0.25)), "b": pytest.approx((1, 2, -0.1, 0))}


def test_the_largest_rise_spans_a_whole_four_seconds_and_is_not_the_jump_to_one():
    rise, trail = findings.largest_rise(moments([0.1, 0.6, 0.0, 0.1, 0.2, 0.3, 0.5, 0.4, 1.0]))
    assert (rise, trail[0].at_ms, trail[-1].at_ms) == (0.5, 2000, 6000)
    assert findings.largest_rise(moments([0.1, 0.2, 0.9])) is None
    assert findings.largest_rise(moments([0.5, 0.4, 0.3, 0.2, 0.1])) is None


def test_situations_are_on_the_ball_at_the_depth_in_the_attacking_direction():
    values, xs = [0.9, 0.3, 0.8, 0.1, 0.7, 0.6], [-17.5, -17, 17.5, -18.4, -17.5, -19]
    best, worst = findings.extremes_at_depth(moments(values, [*"aaaa", None, "a"], xs), 17.5)
    assert (best[-1].value, worst[-1].value) == (0.3, 0.1)
    assert scenes.ball_path(best[-1:]) == [(17, 5)]


def test_a_long_phase_is_drawn_up_to_its_peak_with_labels_that_do_not_overlap():
    values = [0.9 if at == 1012 else 0.1 for at in range(1500)]
    drawn = findings.each_second(moments(values, step_ms=40))
    assert [moment.at_ms for moment in drawn] == list(range(19_480, 43_481, 1000))
    labels = [stop.label_at for stop in scenes.stops(drawn, [], (105, 68))]
    assert labels[21] is not None
    placed = [label for label in labels if label]
    assert all(abs(a[0] - b[0]) > 4.4 or abs(a[1] - b[1]) > 2.7 for a in placed for b in placed if a is not b)


@pytest.mark.parametrize("model", ["default", "paper"])
def test_the_report_agrees_with_the_engine_and_exports_what_value_does(tmp_path, model):
    options = ["--model", model, "--video-offset", "1=10", "--video-offset", "2=50:00"]
    page = report(
        tmp_path, hawkeye_lines(), "--phases", tmp_path / "p.csv", "--phases", tmp_path / "p.xml", *options
    )
    run("value", tmp_path / "match.jsonl", "-o", tmp_path / "v.csv", "--phases", tmp_path / "q.csv", *options)
    assert (tmp_path / "p.csv").read_bytes() == (tmp_path / "q.csv").read_bytes()
    assert page.xpath("//section/@class") == SECTIONS
    assert ("lower than true chances" in page.text_content()) == (model == "paper")

    ends = [
        row for row in csv.DictReader((tmp_path / "p.csv").read_text().splitlines()) if row["event"] == "end"
    ]
    outcome = Engine(model).model.outcomes[0]
    gains = sorted(
        (float(end[f"peak_{outcome}"]) - float(end[f"start_{outcome}"]) for end in ends), reverse=True
    )
    assert [number(row[-3]) for row in cells(page, "phases")] == pytest.approx(
        [100 * g for g in gains], abs=0.51
    )
    assert len(ElementTree.parse(tmp_path / "p.xml").findall(".//instance")) == len(ends) > 2
    assert {row[3][:4] for row in cells(page, "phases")} == {"0:00", "0:50"} | {
        "0:01" for end in ends if 60 <= float(end["video_start_s"]) < 120
    }

    best = Counter()
    for row in csv.DictReader((tmp_path / "v.csv").read_text().splitlines()):
        if row["status"] == "live" and row["period"] == "second_half":
            best[row["team"]] = max(best[row["team"]], float(row[outcome]))
    bar = page.xpath("//rect[contains(@class, 'minute')]/title")[-1].text
    shown = [number(text) for text in re.findall(r"[\d.]+%", bar)]
    assert shown == pytest.approx([100 * best["home"], 100 * best["away"]], abs=0.51)
    for pitch in page.find_class("pitch"):
        assert len(pitch.find_class("player")) == 22


def test_a_mirrored_match_is_drawn_the_same(tmp_path):
    def turn(frame):
        for thing in (frame["ball"], *(p for team in frame["teams"].values() for p in team["players"])):
            if thing["x"] is not None:
                thing["x"], thing["y"] = -thing["x"], -thing["y"]

    def drawn(lines):
        places = report(tmp_path, lines).xpath("//g[contains(@class, 'player')]/@transform")
        return [float(text) for text in re.findall(r"-?[\d.]+", " ".join(places))]

    straight = drawn(hawkeye_lines())
    assert len(straight) > 200
    assert drawn(changed(hawkeye_lines(), turn)) == straight


def test_several_interleaved_matches_with_no_names_or_clock(tmp_path):
    def bare(frame):
        del frame["clock"]
        for team in frame["teams"].values():
            team.pop("name", None)
            for player in team["players"]:
                player.pop("number", None)

    lines = [
        line for pair in zip(match_lines(1500, "a"), match_lines(1500, "b"), strict=True) for line in pair
    ]
    page = report(tmp_path, changed(lines, bare))
    first, second = page.xpath("//article")
    assert [link.text_content() for link in page.xpath("//nav//a")] == ["Home v Away"] * 2
    assert first.xpath("string(section[@class='phases'])") == second.xpath("string(section[@class='phases'])")
    assert all(row[2].startswith("1H 00:") for row in cells(page, "phases"))
    assert all(row[1].isdigit() for row in cells(page, "players"))


FAULTS = [
    lambda frame: frame.update(clock=-frame["clock"]),
    lambda frame: frame.update(clock=1e300),
    lambda frame: frame.update(clock=None, run="again"),
    lambda frame: frame.update(period="shootout"),
    lambda frame: frame.update(period="second_half_extratime"),
    lambda frame: frame.update(timestamp="2999-01-01T00:00:00+02:00"),
    lambda frame: frame.update(ball=None),
    lambda frame: frame.update(event="match_end", teams=None) or frame.pop("teams"),
    lambda frame: frame["match"].update(pitch_length=110, pitch_width=75),
    lambda frame: [player.update(id=7) for player in frame["teams"]["home"]["players"]],
    lambda frame: [player.pop("id") for player in frame["teams"]["away"]["players"]],
    lambda frame: frame["teams"]["home"]["players"][0].update(x=float("nan"), number=-(2**63)),
    lambda frame: frame["teams"]["away"]["players"][0].update(x=1e308, y=-1e308),
]


@pytest.mark.parametrize("seed", range(len(FAULTS)))
def test_a_faulty_feed_still_gives_a_page_of_sane_numbers(tmp_path, seed):
    rng = random.Random(seed)

    def spoil(frame):
        if frame["frame_id"] % 1000 < 700 and seed not in (5, 6, 7):
            FAULTS[seed](frame)
        elif rng.random() < 0.02:
            rng.choice(FAULTS)(frame)

    page = report(tmp_path, changed(hawkeye_lines()[2500:], spoil), "--video-offset", "2=5")
    assert page.xpath("//article")
    assert not re.search(r"\b(nan|inf|None)\b|\d{20}", html.tostring(page.body, encoding="unicode"))


def test_a_match_with_no_live_play_says_so(tmp_path):
    page = report(tmp_path, changed(hawkeye_lines()[:50], lambda frame: frame["ball"].update(x=None, y=None)))
    assert "nothing to rate" in page.text_content()
    assert page.xpath("//section/@class") == ["coverage"]


def test_bad_lines_are_named_on_the_page_and_the_rest_is_reported(tmp_path):
    page = report(tmp_path, [*hawkeye_lines()[:500], b"{oops", *hawkeye_lines()[500:1000]])
    (notice,) = page.find_class("problems")
    assert "1 line was rejected" in notice.text_content()
    assert notice.findtext("ul/li").startswith("match.jsonl, line 501: not JSON")
    assert cells(page, "phases")


def test_nothing_is_written_for_an_unusable_file_or_too_many_matches(tmp_path, monkeypatch):
    monkeypatch.setattr(collect, "MAX_MATCHES", 2)
    for lines, message in (
        ([b"not a frame"], "no usable frame"),
        ([next(match_lines(1, name)) for name in "abc"], "more than 2 matches"),
    ):
        with pytest.raises(Exception, match=message):
            report(tmp_path, lines, "--phases", tmp_path / "p.csv")
        assert [path.name for path in tmp_path.iterdir()] == ["match.jsonl"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "r.pdf"], "must end in .html"),
        (["-o", "r.html", "--phases", "m.jsonl"], "different files"),
        (["-o", "r.html", "--phases", "p.txt"], "must end in .jsonl"),
        (["-o", "r.html", "--depth", "nan"], "--depth"),
    ],
)
def test_bad_options_are_refused(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    assert message in str(run("report", "m.jsonl", *options).exception)


def test_the_report_needs_no_plotting_or_training_library():
    code = "import sys, pitchpulse.analysis.report.page; print({'matplotlib', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_in_a_browser_names_stay_text_nothing_is_fetched_and_the_page_fits_a_phone(tmp_path):
    def rename(frame):
        frame["match"]["id"] = HOSTILE
        frame["teams"]["home"].update(name=HOSTILE, colour='red;"><script>')
        for player in frame["teams"]["home"]["players"]:
            player["name"] = HOSTILE

    report(tmp_path, changed(hawkeye_lines(), rename))
    with sync_playwright() as playwright:
        options = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=tool("chromium"), args=options)
        page = browser.new_page(viewport={"width": 390, "height": 800})
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert page.locator("h1 .home").inner_text() == HOSTILE
        assert page.title() == f"{HOSTILE} v Team A: match report"
        assert page.locator("script, img").count() == 0
        assert requests == [page.url]
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.locator(".minute").first.bounding_box()["height"] > 0
        browser.close()


def test_a_match_with_no_date_shows_none(tmp_path):
    frames = [
        structs.replace(f, timestamp="1970-01-01" + f.timestamp[10:]) for f in converted("hawkeye")[:500]
    ]
    write_match(frames, tmp_path / "m.jsonl")
    CliRunner().invoke(app, ["report", str(tmp_path / "m.jsonl"), "-o", str(tmp_path / "r.html")])
    assert "January" not in (tmp_path / "r.html").read_text()
