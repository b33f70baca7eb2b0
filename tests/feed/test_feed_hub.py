"""What the hub airs, on a clock that the tests turn."""

import msgspec
import pytest
from support.on_air import FIRST_SEQ, SHOT, event, frame, marker, phase_end, phase_event, reading, valuation

from pitchpulse.analysis import colours
from pitchpulse.feed.state import views, vmix
from pitchpulse.feed.state.hub import MAX_MATCHES, REMEMBERED_S, Hub
from pitchpulse.feed.state.match import MAX_MOMENTS, MAX_RUNS, MAX_WAITING_FRAMES
from pitchpulse.feed.state.settings import MAX_DELAY_S, Change
from pitchpulse.stream import Engine
from pitchpulse.tracking.examples import hawkeye_lines


class Screen:
    """A client that keeps what it is sent."""

    def __init__(self):
        self.pictures, self.ready, self.board = [], True, None

    def offer(self, packet):
        if self.ready:
            self.pictures.append(msgspec.json.decode(packet[packet.index(b'{"match"') :]))
            self.board = self.pictures[-1].get("board", self.board)
        return self.ready

    @property
    def now(self):
        return self.pictures[-1]

    def aired(self, name="frame_id"):
        values = [picture["valuation"][name] for picture in self.pictures if picture["valuation"]]
        return [value for n, value in enumerate(values) if not n or value != values[n - 1]]


class Bench:
    def __init__(self):
        self.time = 1e9
        self.hub = Hub(now=lambda: self.time)
        self.screen = self.watch()

    def watch(self, output="main", match="m"):
        self.hub.join(match, output, screen := Screen())
        return screen

    def wait(self, seconds):
        self.time += seconds
        self.hub.tick()

    def air(self, n, *args, age_s=0.0, **more):
        self.wait(0.04)
        self.hub.add_valuation(valuation(n, *args, **more), self.time - age_s)
        self.hub.flush()

    def set(self, output="main", **change):
        self.hub.change("m", output, Change(**change))

    def row(self):
        return vmix.row("m", *self.hub.cued("m"), self.hub.style)

    def board(self):
        return views.board(*self.hub.cued("m"), self.hub.style)

    def count(self, outcome):
        name = "pitchpulse_feed_valuations_total"
        return self.hub.metrics.registry.get_sample_value(name, {"outcome": outcome})


@pytest.fixture
def bench():
    return Bench()


def test_a_new_client_gets_everything_at_once(bench):
    assert bench.screen.now["state"] == "waiting"
    bench.hub.add_frame(frame(1), bench.time)
    bench.air(1, 0.3)
    late = bench.watch()
    assert late.now["valuation"]["threat"] == 0.3
    assert late.now["players"] == [["home", "h1", 9, 30, 20], ["away", "2", None, -10, 0]]
    assert late.board["teams"]["away"] == {"name": "City", "colour": "#f4e422", "ink": colours.PANEL}
    assert late.board["momentum"] == [["first_half", 0, 0.3, 0]]


def test_names_are_remembered_and_the_board_is_not_sent_again(bench):
    bench.hub.add_frame(frame(1), bench.time)
    bench.air(1)
    bench.hub.add_frame(frame(2, names=None, x=31), bench.time)
    bench.hub.add_frame(frame(3, names=None, x=32), bench.time)
    bench.air(2)
    assert bench.screen.now["players"][0] == ["home", "h1", 9, 31, 20]
    assert "board" not in bench.screen.now
    assert (bench.row()["team"], bench.row()["carrier"]) == ("Rovers", "Ada Striker")


def test_repeats_are_dropped(bench):
    for n in (1, 1, 2, 500, 2, 500, 501):
        bench.air(n)
    assert bench.screen.aired() == [1, 2, 500, 501]
    assert bench.count("repeat") == 3


def test_a_recovering_workers_backlog_is_history_but_never_aired(bench):
    for n in range(100):
        bench.air(n, 0.6, age_s=20 - n / 10)
    assert (bench.screen.aired(), bench.screen.now["state"], bench.row()["threat"]) == ([], "stale", "")
    bench.air(100, 0.1)
    assert bench.screen.aired() == [100]
    assert bench.screen.board["momentum"] == [["first_half", 0, 0.6, 0]]


def test_no_output_keeps_a_stale_number(bench):
    bench.air(1, 0.344)
    fresh = bench.row()
    assert (fresh["threat"], fresh["delta"], fresh["swing"], fresh["clock"]) == ("34%", "+7", "-3", "00:00")
    bench.wait(1.6)
    assert (bench.screen.now["state"], bench.screen.now["valuation"]) == ("stale", None)
    latest = views.latest(bench.hub.view("m"))
    assert (latest.frame_id, latest.status, latest.threat, latest.delta) == (1, "stale", None, None)
    assert list(bench.row()) == list(fresh)
    assert not any("%" in text for key, text in bench.row().items() if "possession" not in key)


def test_a_delay_holds_back_the_value_the_history_and_the_surge(bench):
    bench.set(delay_s=2)
    bench.set("stadium", delay_s=0)
    stadium = bench.watch("stadium")
    for n in range(100):
        if n == 70:
            bench.hub.add_phase(phase_event(n, "surge", swing=0.3), bench.time)
            bench.hub.add_phase(phase_end(n + 1, 0.9), bench.time)
        bench.air(n, 0.9 if n >= 70 else 0.1)
    bench.wait(0.01)
    assert (stadium.aired()[-1], bench.screen.aired()) == (99, list(range(50)))
    assert (bench.screen.now["surge"], bench.screen.board["top_phases"]) == (None, [])
    assert (bench.screen.board["momentum"][0][2], bench.row()["threat"]) == (0.1, "10%")
    bench.set(nudge_s=-1)
    assert bench.screen.aired()[-1] == 74
    assert bench.screen.now["surge"]["swing"] == 0.3
    assert (bench.screen.board["momentum"][0][2], bench.screen.board["top_phases"][0]["gain"]) == (0.9, 0.8)


def test_the_longest_delay_can_be_set_in_the_middle_of_play(bench):
    for n in range(2000):
        bench.air(n)
    bench.wait(0.01)
    bench.set(delay_s=MAX_DELAY_S)
    assert bench.screen.aired()[-1] == 1999 - 25 * MAX_DELAY_S


def test_hiding_blanks_every_output(bench):
    other = bench.watch("stadium")
    bench.air(1)
    bench.set(hidden=True)
    assert [(s.now["state"], s.now["valuation"]) for s in (bench.screen, other)] == [("hidden", None)] * 2
    assert (bench.row()["threat"], views.latest(bench.hub.view("m")).threat) == ("", None)
    bench.set(hidden=False)
    assert bench.row()["threat"] == "20%"


@pytest.mark.parametrize(("real", "swapped"), [(False, False), (False, True), (True, False), (True, True)])
def test_the_swap_turns_the_real_ends(bench, real, swapped):
    bench.set(swapped=swapped)
    bench.hub.add_frame(frame(1, ends_swapped=real), bench.time)
    bench.air(1)
    assert bench.screen.now["turned"] == (real != swapped)


def test_a_slow_client_skips_to_the_newest(bench):
    slow = bench.watch()
    slow.ready = False
    bench.hub.add_frame(frame(1), bench.time)
    for n in range(10):
        bench.air(n)
    slow.ready = True
    bench.wait(0.01)
    assert (slow.aired(), bench.screen.aired()) == ([9], list(range(10)))
    assert slow.board == bench.screen.board


def test_markers_tell_a_break_from_a_stall(bench):
    bench.air(1, run="r")
    bench.hub.add_frame(marker("period_end", run="another"), bench.time)
    assert bench.row()["status"] == "live"
    bench.hub.add_frame(marker("period_end"), bench.time)
    bench.wait(900)
    assert bench.screen.now["state"] == "break"
    bench.air(2, run="r")
    assert bench.screen.now["state"] == "on_air"
    bench.hub.add_frame(marker("match_end", run="r"), bench.time)
    assert (bench.row()["status"], bench.row()["threat"]) == ("ended", "")


def test_the_newest_run_stays_on_air(bench):
    bench.air(900, run="old")
    for n in range(1, 20):
        bench.air(n, run="new")
        bench.air(900 + n, run="old")
    assert bench.screen.aired("run") == ["old", "new"]
    bench.hub.add_frame(marker("period_end", run="new"), bench.time)
    bench.wait(600)
    bench.air(2000, run="old")
    assert bench.screen.now["state"] == "break"
    bench.hub.add_frame(marker("match_end", run="new"), bench.time)
    bench.air(2001, run="old")
    assert bench.screen.aired("run") == ["old", "new", "old"]


def test_many_runs_at_once_neither_flip_nor_pile_up(bench):
    for n in range(20):
        for run in "abcdef":
            bench.air(n, run=run)
    assert bench.screen.aired("run") == list("abcdef")
    assert len(bench.hub.matches["m"].runs) == MAX_RUNS


def test_frames_alone_do_not_take_a_match_off_air(bench):
    bench.air(1)
    for n in range(10):
        bench.hub.add_frame(frame(n, run=f"stray{n}", names=("Wrong", "Wrong")), bench.time)
    bench.hub.add_frame(frame(2, names=("Wrong", "Wrong")), bench.time, key=b"another match")
    assert (bench.row()["threat"], bench.row()["home"]) == ("20%", "Home")


def test_a_match_sent_again_without_a_run_starts_afresh(bench):
    bench.hub.add_phase(phase_end(5000, 0.9), bench.time)
    bench.air(5000, 0.9)
    bench.wait(3600)
    bench.air(1, 0.1)
    assert bench.screen.aired() == [5000, 1]
    assert (bench.screen.board["momentum"], bench.screen.board["top_phases"]) == (
        [["first_half", 0, 0.1, 0]],
        [],
    )


def test_the_path_follows_one_phase(bench):
    for n in range(25):
        bench.air(n, n / 100)
    assert bench.screen.now["path"] == [[0, 0, 5, 0], [0.4, 10, 5, 0.1], [0.8, 20, 5, 0.2]]
    bench.air(25, 0.01, team="away", phase=FIRST_SEQ + 25, phase_s=0.0)
    assert bench.screen.now["path"] == [[0, 25, 5, 0.01]]


def test_only_a_fresh_rise_is_a_surge(bench):
    bench.hub.add_phase(phase_event(1, "surge", swing=0.3), bench.time - 10)
    bench.hub.add_phase(phase_event(2, "surge", swing=-0.3), bench.time)
    bench.air(2)
    assert bench.screen.now["surge"] is None


def test_a_surge_is_over_when_the_ball_is_lost_but_not_when_tracking_blinks(bench):
    bench.hub.add_phase(phase_event(1, "surge", swing=0.3), bench.time)
    shown = []
    for n, play in enumerate([{}, {"status": "no_ball"}, {"status": "dead_ball"}, {"team": "away"}]):
        bench.air(n, **play)
        shown.append(bench.row()["surge"])
    assert shown == ["Home", "Home", "", ""]


def test_a_model_without_threat_airs_its_first_outcome(bench):
    bench.air(1, None)
    assert (bench.row()["value"], bench.row()["threat"]) == ("50%", "")


def test_a_rebuilt_history_is_the_one_that_was_lost_even_without_a_clock():
    steady, restarted = Bench(), Bench()
    arrivals = [
        (valuation(n, n * 7919 % 100 / 100, clock=None), 1e9 - 200 + n / 25) for n in range(0, 5000, 5)
    ]
    for raw, arrived in arrivals:
        steady.hub.add_valuation(raw, arrived)
    restarted.hub.rebuilding = True
    for raw, arrived in arrivals[900:]:
        restarted.hub.add_valuation(raw, arrived)
    restarted.wait(0)
    assert (restarted.screen.now["state"], restarted.screen.board["momentum"]) == ("on_air", None)
    for raw, arrived in arrivals[:930]:
        restarted.hub.add_past_valuation(raw, arrived)
    restarted.hub.finish_rebuilding()
    assert len(steady.board().momentum) == 4
    assert restarted.board() == steady.board()
    assert restarted.row() == steady.row()


def test_an_engine_can_push_straight_in(bench):
    screen, engine, lines = bench.watch(match="hawkeye"), Engine(), hawkeye_lines()[:400]
    bench.hub.push(lines, engine.process(lines))
    assert screen.now["valuation"]["frame_id"] == msgspec.json.decode(lines[-1])["frame_id"]
    assert len(screen.now["players"]) == 22


def test_memory_is_bounded(bench):
    for n in range(MAX_MOMENTS + 100):
        bench.hub.add_frame(frame(-n), bench.time)
        bench.hub.add_valuation(valuation(n + 1), bench.time)
    run = bench.hub.matches["m"].on_air
    assert (len(run.moments), len(run._waiting)) == (MAX_MOMENTS, MAX_WAITING_FRAMES)
    for n in range(2 * MAX_MATCHES):
        bench.hub.add_frame(frame(1, match=f"junk{n}"), bench.time)
    for n in range(MAX_MATCHES):
        bench.hub.add_valuation(valuation(1, match=f"real{n}"), bench.time)
    assert (len(bench.hub.matches), bench.count("over_limit"), bench.row()["threat"]) == (
        MAX_MATCHES,
        1,
        "20%",
    )
    bench.wait(100)
    bench.air(1, match="next")
    assert {"m", "next"} <= bench.hub.matches.keys()
    bench.wait(REMEMBERED_S + 1)
    bench.hub.forget_old_matches()
    assert not bench.hub.matches


def spoiled(value):
    """`value` with each of its parts, in turn, replaced by something odd."""
    yield from (None, -1, 0, 1e308, -1e308, 2**63, 10**400, "", "\0", [], {}, True)
    if isinstance(value, dict):
        for name in value:
            yield from (value | {name: odd} for odd in spoiled(value[name]))
    elif isinstance(value, list) and value:
        yield from ([odd, *value[1:]] for odd in spoiled(value[0]))


@pytest.mark.parametrize("victim", range(8))
def test_no_message_breaks_the_hub(victim):
    good = [
        (Hub.add_frame, frame(1, clock=1)),
        (Hub.add_phase, phase_end(1, 0.5)),
        (Hub.add_phase, phase_event(2, "surge", swing=0.3)),
        (Hub.add_valuation, valuation(1, shot=SHOT)),
        (Hub.add_past_valuation, valuation(2)),
        (Hub.add_event, event(1, "shot", xg=0.3, speed=20, shot=SHOT)),
        (Hub.add_event, event(2, "goal", confirmed=True, score=[1, 0])),
        (Hub.add_reading, reading(1)),
    ]
    raw, bench = good[victim][1], Bench()
    broken = [raw[:-9], raw.replace(b"first", b"\xff"), b"", b"[" * 9999]
    for bad in [*broken, *map(msgspec.json.encode, spoiled(msgspec.json.decode(raw)))]:
        bench.hub.matches.clear()
        for n, (take, message) in enumerate(good):
            take(bench.hub, bad if n == victim else message, bench.time)
        bench.wait(1)
        bench.wait(2)
        assert bench.row()["match"] == views.summary("m", bench.hub.view("m"), bench.hub.style)["id"] == "m"


def test_ended_matches_make_room_at_once_and_a_match_that_is_kept_out_is_logged(bench, caplog):
    for number in range(MAX_MATCHES):
        bench.hub.add_valuation(valuation(0, match=f"old{number}"), bench.time)
    bench.air(0)
    assert bench.screen.now["state"] == "waiting" and "'m' is not on air" in caplog.text
    bench.hub.add_frame(marker("match_end", "old7"), bench.time)
    bench.hub.add_frame(frame(1), bench.time)
    bench.air(1)
    assert (bench.screen.now["state"], bench.screen.board["teams"]["home"]["name"]) == ("on_air", "Rovers")
    assert "old7" not in bench.hub.matches


def test_a_match_that_comes_on_two_partitions_is_off_air_at_once_but_not_one_that_moved(bench):
    def states(partitions, start):
        for n, partition in enumerate(partitions, start):
            bench.hub.add_frame(frame(n), bench.time, b"m", partition)
            bench.air(n)
            yield bench.screen.now["state"]

    assert set(states([0, 0, 1, 1, 1], 0)) == {"on_air"}
    assert set(states([0, 1] * 5, 5)) == {"split"} and bench.row()["value"] == ""
    assert list(states([1] * 100, 15))[-1] == "on_air"


def test_valuations_that_0_1_0_stored_without_a_clock_are_counted_from_their_first(bench):
    for n in (0, 1500):
        bench.air(n, clock=None, period_s=None, period="second_half")
    assert bench.screen.now["clock"] == 2760


def test_a_match_that_has_fallen_silent_keeps_its_history_but_not_its_frames(bench):
    for n in range(100):
        bench.air(n)
    for wait_s, held in ((30, 100), (40, 1)):
        bench.wait(wait_s)
        bench.hub.forget_old_matches()
        assert len(bench.hub.view("m").run.moments) == held
    assert bench.board().momentum and bench.row()["status"] == "stale"
