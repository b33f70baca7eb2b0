import random
import re
import subprocess
import sys
from collections import Counter
from itertools import combinations
from math import dist

import pytest
from lxml import html
from support.commands import changed, command, one_nil, rows_of, save
from support.on_air import chromium

from pitchpulse.analysis import digest
from pitchpulse.analysis.report import scenes
from pitchpulse.errors import PitchpulseError
from pitchpulse.stream import Engine
from pitchpulse.tracking.examples import hawkeye_lines, match_lines

A4_PX = 703
RIGHTMOST = """Math.max(...[...document.querySelectorAll('td, .minute, .tick')]
    .map(one => one.getBoundingClientRect().right))"""
SMALLEST_PT = """Math.min(...[...document.querySelectorAll('body *:not(title)')]
    .filter(one => one.firstChild?.data?.trim())
    .map(one => 0.75 * parseFloat(getComputedStyle(one).fontSize) * (one.getScreenCTM?.().a ?? 1)))"""
HOSTILE = '<script>document.title="x"</script>"><img src=x>'


def report(folder, messages, *options):
    command("report", save(folder / "match.jsonl", messages), "-o", folder / "report.html", *options)
    return html.parse(folder / "report.html").getroot()


def cells(page, section):
    rows = page.xpath(f"//section[@class='{section}']//tbody/tr")
    return [[cell.text_content().strip() for cell in row] for row in rows]


def text(page, name):
    return " ".join(page.find_class(name)[0].text_content().split())


def test_a_staged_match_is_told_as_it_was_played(tmp_path):
    page = report(tmp_path, one_nil(), "--video-offset", "1=10:00", "--summary", tmp_path / "s.csv")
    assert (text(page, "score"), text(page, "scorers")) == ("1–0", "Noor Nine 0:05")
    goal, wide = cells(page, "shots")
    assert (goal[1], goal[3], wide[1]) == ("Noor Nine, goal", "0:10:03", "Noor Nine")
    assert float(goal[2]) + float(wide[2]) == pytest.approx(
        float(rows_of(tmp_path / "s.csv")[0]["xg"]), abs=0.011
    )
    assert len(page.find_class("scored")) == 1
    assert "Goal, Noor Nine" in text(page, "card")
    assert "Hanna Acht on the ball" in text(page, "card")
    assert ["Kick-offs", "1"] in [row[:2] for row in cells(page, "set-pieces")]
    assert ["9Hanna Acht", "1/1"] in [row[:2] for row in cells(page, "on-ball")]
    assert re.search(r"0:0\d to 1:0\d", text(page, "gaps"))


@pytest.mark.parametrize("model", ["default", "paper"])
def test_the_report_agrees_with_the_engine_and_exports_what_value_does(tmp_path, model):
    options = ["--model", model, "--video-offset", "1=10", "--video-offset", "2=50:00"]
    lines = hawkeye_lines()[1200:1900]
    page = report(tmp_path, lines, "--phases", tmp_path / "p.csv", *options)
    command(
        "value", tmp_path / "match.jsonl", "-o", tmp_path / "v.csv", "--phases", tmp_path / "q.csv", *options
    )
    assert (tmp_path / "p.csv").read_bytes() == (tmp_path / "q.csv").read_bytes()
    assert ("lower than true chances" in page.text_content()) == (model == "paper")
    assert not page.xpath("//figcaption//*[contains(text(), '≈')]")

    best, outcome = Counter(), Engine(model).model.outcomes[0]
    for row in rows_of(tmp_path / "v.csv"):
        if row["status"] == "live" and row["period"] == "second_half":
            best[row["team"]] = max(best[row["team"]], float(row[outcome]))
    shown = [float(one) for one in re.findall(r"([\d.]+)%", page.find_class("minute")[-1].get("title"))]
    assert shown == pytest.approx([100 * best["home"], 100 * best["away"]], abs=0.51)
    assert {
        len(pitch.find_class("player")) for pitch in page.xpath("//figure[contains(@class, 'card')]/svg")
    } == {22}


def test_one_wrong_line_moves_no_video_time_and_a_guess_is_marked(tmp_path):
    def times(messages):
        page = report(tmp_path, messages, "--video-offset", "1=10")
        return sorted(re.findall(r"Video (?:≈ )?[\d:]+", page.text_content()))

    frames = changed(hawkeye_lines(), lambda _: None)
    straight = times(frames)
    assert {"≈" in one for one in straight} == {True, False}
    stray = frames[700] | {"period": "second_half", "timestamp": "2031-01-01T00:00:00.000Z"}
    assert times([*frames[:700], stray, *frames[700:]]) == straight


@pytest.mark.parametrize("seed", range(5))
def test_markers_are_eased_apart_but_stay_near(seed):
    rng = random.Random(seed)
    points = [(rng.uniform(0, 30), rng.uniform(0, 30)) for _ in range(10)] + [(5.0, 5.0)] * 2
    moved = scenes.spread(points, 3.4)
    assert min(dist(*pair) for pair in combinations(moved, 2)) > 3.3
    assert max(map(dist, points, moved, strict=True)) < 3.4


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
    assert text(first, "on-ball") == text(second, "on-ball")
    assert len(cells(page, "on-ball")) > 10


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
    assert re.fullmatch(r"From 0:\d\d to 0:\d\d: 1 line was rejected.", notice.findtext("ul/li"))
    assert cells(page, "on-ball")


def test_nothing_is_written_for_an_unusable_file_or_too_many_matches(tmp_path, monkeypatch):
    monkeypatch.setattr(digest, "MAX_MATCHES", 2)
    for lines, message in (
        ([b"not a frame"], "no usable frame"),
        ([next(match_lines(1, name)) for name in "abc"], "more than 2 matches"),
    ):
        with pytest.raises(PitchpulseError, match=message):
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
    with pytest.raises(PitchpulseError, match=message):
        command("report", "m.jsonl", *options)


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
    with chromium() as browser:
        page, requests = browser.new_page(viewport={"width": 390, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert page.locator("h1 .home").inner_text() == HOSTILE
        assert page.title() == f"{HOSTILE} v Team A: match report"
        assert page.locator("script, img").count() == 0
        assert requests == [page.url]
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.evaluate(RIGHTMOST) <= 390
        assert page.locator(".minute").first.bounding_box()["height"] > 0

        page.emulate_media(media="print")
        page.set_viewport_size({"width": A4_PX, "height": 1000})
        assert (
            page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
            == "rgb(255, 255, 255)"
        )
        assert page.evaluate(RIGHTMOST) <= A4_PX
        assert page.evaluate(SMALLEST_PT) >= 8


def test_a_match_with_no_date_shows_none(tmp_path):
    undated = changed(
        hawkeye_lines()[:500], lambda frame: frame.update(timestamp="1970-01-01" + frame["timestamp"][10:])
    )
    assert "January" not in report(tmp_path, undated).text_content()
