"""Whatever timestamps do, the match comes back, and every clock, chart and video time stays right."""

import csv
import json
import random
from itertools import groupby, pairwise

import pytest
from lxml import html
from support.scenes import as_json, lines_of, play, sample_lines, statuses
from typer.testing import CliRunner

from pitchpulse.cli.app import app
from pitchpulse.feed.state import views
from pitchpulse.feed.state.hub import Hub
from pitchpulse.schema.codec import event_time, format_time
from pitchpulse.stream import Engine
from pitchpulse.stream.replay.schedule import Schedule
from pitchpulse.tracking.examples import match_lines, with_clock_faults, without_clock

FRAMES = 6000
CLOCKED = list(match_lines(FRAMES, "m"))
CLOCKLESS = [without_clock(line) for line in CLOCKED]
END = b'{"event":"match_end","match":{"id":"m"}}'
seeds = pytest.mark.parametrize("seed", range(12))


def faulty(seed):
    return list(with_clock_faults(CLOCKED if seed % 3 == 0 else CLOCKLESS, seed))


def changed(lines, seconds=0.0, **fields):
    frames = [json.loads(line) for line in lines]
    return [
        json.dumps(one | {"timestamp": format_time(event_time(one["timestamp"]) + seconds)} | fields).encode()
        for one in frames
    ]


def errors_s(valuations):
    return [abs(v.period_s - v.frame_id / 25) for v in valuations if v.period_s is not None]


def board_of(hub):
    return views.board(*hub.cued("m"), hub.style)


def aired(lines):
    """The hub after it has been given the engine's own output, a frame every 40 ms."""
    now = [1e9]
    hub, engine = Hub(now=lambda: now[0]), Engine()
    for line in lines:
        now[0] += 0.04
        hub.push([line], engine.process([line]))
    return hub


@seeds
def test_the_match_returns_within_two_seconds_and_its_time_is_right(seed):
    valuations = play(faulty(seed)).valuations
    timed = [v for v in valuations if v.period_s is not None]
    ids = [-1, *(v.frame_id for v in timed), FRAMES]
    # A short wild run and the way back from it are two faults in a row.
    assert min(steps := [b - a for a, b in pairwise(ids)]) > 0 and max(steps) <= 50 + 21
    assert [v.seq for v in valuations] == sorted({v.seq for v in valuations})
    # Without a clock, nothing tells a wild run of under a minute from a cutaway until it is over.
    errors = errors_s(valuations)
    assert max(errors) < (0.1 if seed % 3 == 0 else 45.1)
    assert all(len(list(run)) <= 301 for wrong, run in groupby(errors, lambda error: error > 0.1) if wrong)


@seeds
def test_batches_and_snapshots_change_nothing_through_clock_faults(seed):
    dice, lines, engine, valuations = random.Random(seed), faulty(seed)[:3000], Engine(), []
    lines.insert(1500, END)
    whole = Engine(engine.model).process(lines).valuations
    while lines:
        size = dice.choice([1, 5, 40, 200])
        valuations += engine.process(lines[:size]).valuations
        lines, state, engine = lines[size:], engine.snapshot(), Engine(engine.model)
        engine.restore(state)
    assert as_json(valuations) == as_json(whole)


@seeds
def test_replay_keeps_to_the_engines_time(seed, tmp_path):
    lines = faulty(seed)
    (tmp_path / "m.jsonl").write_bytes(b"\n".join(lines))
    sent = [one for one in Schedule(str(tmp_path / "m.jsonl")) if one.kind == "frame"]
    assert [one.frame_id for one in sent] == [json.loads(line)["frame_id"] for line in lines]
    valuations = play(lines).topics["valuations"]
    steps = [
        (v.period_s, sent[at].at_s)
        for v, at in zip(valuations.messages, valuations.positions, strict=True)
        if v.period_s
    ]
    for (before_s, due_before_s), (now_s, due_s) in pairwise(steps):
        assert due_s - due_before_s == pytest.approx(now_s - before_s, abs=0.002) or now_s < before_s


@pytest.mark.parametrize("step_s", [-3, -45, -600, -3600, 600, 3600])
def test_after_a_lasting_step_values_return_within_two_seconds(step_s):
    valuations = play(CLOCKLESS[:500] + changed(CLOCKLESS[500:1000], step_s)).valuations
    assert next(v.frame_id for v in valuations if v.frame_id >= 500 and v.status == "live") < 550
    assert max(errors_s(valuations)) < 0.05


@pytest.mark.parametrize("lost", [100, 4000])
def test_play_that_was_really_lost_moves_the_clock_on(lost):
    assert max(errors_s(play(CLOCKLESS[:500] + CLOCKLESS[500 + lost :]).valuations)) == pytest.approx(0)


def test_a_broadcast_feed_that_numbers_only_what_it_sends_keeps_its_cutaways():
    frames = [json.loads(line) for line in sample_lines()[:15_000]]
    clocks = [frame.pop("clock") for frame in frames]
    valuations = play([frame | {"frame_id": n} for n, frame in enumerate(frames)]).valuations
    assert all(v.period_s == pytest.approx(clocks[v.frame_id] - clocks[0]) for v in valuations if v.period_s)


def test_minutes_of_frames_that_are_sent_again_are_all_dropped():
    results = play(CLOCKLESS[:4000] + CLOCKLESS[500:])
    assert (results.dropped, results.valuations) == (3500, play(CLOCKLESS).valuations)


@pytest.mark.parametrize("wild_frames", [1, 2, 40])
def test_a_wrong_period_is_forgotten_when_the_right_one_returns(wild_frames):
    back = 1000 + wild_frames
    lines = CLOCKLESS[:1000] + changed(CLOCKLESS[1000:back], period="second_half") + CLOCKLESS[back:2000]
    valuations = play(lines + changed(CLOCKLESS[2000:2100], 900, period="second_half")).valuations
    assert max(errors_s(v for v in valuations if v.period == "first_half")) == pytest.approx(0)
    assert valuations[-1].period_s == 3.96


@pytest.mark.parametrize("wild_frames", [1, 50])
def test_seq_still_rises_in_the_next_match_of_an_id_whose_clock_was_wild(wild_frames):
    lines = [*changed(CLOCKLESS[:wild_frames], 365 * 86_400), *CLOCKLESS[wild_frames:200], END]
    results = play(lines + changed(CLOCKLESS[:200], 86_400))
    for messages in (results.valuations, results.phases):
        assert [one.seq for one in messages] == sorted({one.seq for one in messages})
    assert results.valuations[-1].period_s == 7.96


@pytest.mark.parametrize("scale", [0.001, 0.1, 1000])
def test_timestamps_in_the_wrong_unit_give_a_status_and_no_value(scale):
    frames = [json.loads(line) for line in CLOCKLESS[:600]]
    start_s = event_time(frames[0]["timestamp"])
    wrong = [frame | {"timestamp": format_time(start_s + scale * frame["frame_id"] / 25)} for frame in frames]
    assert set(statuses(play(wrong))[4:]) == {"bad_frame_rate"}
    assert "live" not in statuses(play(wrong))[1:]
    mended = lines_of(wrong[:100]) + changed(CLOCKLESS[100:200], 10_000)
    assert statuses(play(mended))[-50:] == statuses(play(CLOCKLESS[:200]))[-50:]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_clock_and_momentum_on_air_are_those_of_the_clean_feed(seed):
    lines = list(with_clock_faults(CLOCKLESS[:5000], seed))
    clean, ours = (board_of(aired(some)) for some in (CLOCKLESS[:5000], lines))
    assert [bar[:2] for bar in ours.momentum] == [bar[:2] for bar in clean.momentum]


def with_wild_clock(lines, clock_s, timestamp_s):
    return [changed([line], timestamp_s, clock=json.loads(line)["clock"] + clock_s)[0] for line in lines]


@pytest.mark.parametrize(
    ("clock_s", "timestamp_s"), [(600, 600), (3600, 3600), (-100, -100), (600, 0), (-100, 0)]
)
def test_a_wild_run_of_the_frames_own_clock_reaches_neither_the_air_nor_the_chart(clock_s, timestamp_s):
    wild = CLOCKED[:3100] + with_wild_clock(CLOCKED[3100:3400], clock_s, timestamp_s)
    hub = aired(wild)
    assert views.picture("m", *hub.cued("m"), 0).clock == pytest.approx(3399 / 25, abs=0.05)
    board = board_of(aired(wild + CLOCKED[3400:3600]))
    assert board.momentum[:2] == board_of(aired(CLOCKED[:3100])).momentum[:2]
    assert len(board.momentum) == 3 and max(phase.clock for phase in board.top_phases) < 145


@pytest.mark.parametrize("timestamp_s", [600, 0], ids=["ten minutes lost", "an operator's correction"])
def test_a_jump_of_the_clock_that_lasts_is_followed(timestamp_s):
    hub = aired(CLOCKED[:500] + with_wild_clock(CLOCKED[500:1400], 600, timestamp_s))
    picture = views.picture("m", *hub.cued("m"), 0)
    assert (picture.clock, picture.valuation.period_s) == pytest.approx((655.96, 55.96 + timestamp_s))


def test_a_wild_clock_on_the_first_frames_does_not_move_the_kick_off():
    assert max(errors_s(play(with_wild_clock(CLOCKED[:3], 900, 0) + CLOCKED[3:100]).valuations[3:])) < 0.01


def test_a_second_half_whose_timestamps_restart_goes_on_air_at_45_minutes():
    hub = aired(CLOCKLESS[:2000] + changed(CLOCKLESS[:1600], period="second_half"))
    picture = views.picture("m", *hub.cued("m"), 0)
    assert (picture.period, picture.clock) == ("second_half", 2763.96)
    assert [bar.minute for bar in board_of(hub).momentum] == [0, 1, 45, 46]
    assert picture.path[-1][0] == pytest.approx(picture.valuation.phase_s, abs=0.41)


def test_a_match_keeps_its_history_through_a_restart_but_not_when_it_starts_again():
    def minutes(lines):
        return [bar.minute for bar in board_of(aired(lines)).momentum]

    assert minutes([*CLOCKLESS[:2000], END, *CLOCKLESS[3100:3300]]) == [0, 1, 2]
    for lines in (CLOCKED, CLOCKLESS):  # The source sends its last seconds again.
        assert minutes([*lines[:2000], END, *lines[1900:2100]]) == [0, 1]
    assert minutes([*CLOCKLESS[:2000], END, *CLOCKLESS[:200]]) == [0]


def report(folder, lines):
    """The ends of the phases with their video times, and the page."""
    (folder / "m.jsonl").write_bytes(b"\n".join(lines))
    arguments = ["report", folder / "m.jsonl", "-o", folder / "r.html", "--phases", folder / "p.csv"]
    assert CliRunner().invoke(app, [*map(str, arguments), "--video-offset", "1=10"]).exit_code == 0
    rows = csv.DictReader((folder / "p.csv").read_text().splitlines())
    return [row for row in rows if row["event"] == "end"], html.parse(folder / "r.html").getroot()


@pytest.mark.parametrize("lines", [CLOCKED, CLOCKLESS], ids=["with a clock", "without"])
@pytest.mark.parametrize("fault", ["wild first frame", "wrong period", "wild line", "step back", "wild run"])
def test_video_times_and_the_reports_date_stay_right(tmp_path, lines, fault):
    first, second = lines[:3000], changed(lines[:1500], 1020, period="second_half")
    first = {
        "wild first frame": changed(first[:1], 365 * 86_400) + first,
        "wrong period": first[:900] + changed(first[900:901], period="second_half") + first[901:],
        "wild line": first[:900] + changed(first[900:901], 3600) + first[901:],
        "step back": changed(first[:900], 600) + first[900:],
        "wild run": first[:900] + changed(first[900:1100], 3600) + first[1100:],
    }[fault]
    ends, page = report(tmp_path, first + second)
    assert len(ends) > 10 and "7 March 2026" in page.text_content()
    for row in ends:
        expected_s = 10 + int(row["frame_id"]) / 25 + 1020 * (row["period"] == "second_half")
        assert float(row["video_s"]) == pytest.approx(expected_s, abs=0.05)


def test_a_report_is_the_same_whether_or_not_timestamps_restart_at_half_time(tmp_path):
    def figures(shift_s):
        _, page = report(
            tmp_path, CLOCKLESS[:3000] + changed(CLOCKLESS[:3000], shift_s, period="second_half")
        )
        # Timestamps decide which frames get a reading of the players, so other sections may differ.
        parts = page.xpath("//section[@class='xg' or @class='momentum' or @class='missing']")
        return [html.tostring(part) for part in parts]

    assert figures(0) == figures(119.96 + 900 - 0.04)
