"""`pitchpulse demo`, as a user runs it."""

import io
import json
import re
import signal

import psutil
from rich.console import Console
from support.on_air import valuation
from support.processes import free_port, has_ended, http_get

from pitchpulse.demo import screen as demo_screen
from pitchpulse.demo.screen import Scoreboard, Screen
from pitchpulse.feed.state.moments import decode_valuation
from pitchpulse.stream import Engine
from pitchpulse.stream.replay.schedule import Excerpt, Schedule


def wait_for_values(demo, port):
    demo.wait_for(lambda: re.search(r"threat \d+\.\d%.*latency \d", demo.output()), "a value", 240)
    assert f"http://127.0.0.1:{port}/" in demo.output()
    demo.wait_for(lambda: http_get(port, "/api/matches/2417/latest")[0] == 200, "the feed to have the match")
    assert json.loads(http_get(port, "/api/matches/2417/latest")[1])["match"] == "2417"
    assert http_get(port, "/")[0] == 200


def test_the_demo_plays_through_its_own_kafka_and_ctrl_c_leaves_nothing(run, tmp_path):
    port, scratch = free_port(), tmp_path / "scratch"
    scratch.mkdir()
    # Settings meant for a real cluster must not reach the demo's worker.
    demo = run("demo", "--port", port, env={"TMPDIR": str(scratch), "PITCHPULSE_USERNAME": "on-air"})
    wait_for_values(demo, port)
    children = psutil.Process(demo.pid).children(recursive=True)
    assert "java" in [child.name() for child in children]
    demo.signal(signal.SIGINT)
    assert demo.wait(60) == 0
    assert all(map(has_ended, children))
    assert re.search(r"stopped: \d+ of \d+ frames valued through Kafka", demo.output())
    assert not list(scratch.glob("pitchpulse-demo-*"))


def test_a_dying_worker_ends_the_demo_with_an_error(run, broker):
    demo = run("demo", "--port", 0, "--broker", broker.address)
    demo.wait_for_output("Playing", 240)
    children = psutil.Process(demo.pid).children(recursive=True)
    next(child for child in children if "worker" in child.cmdline()).kill()
    assert demo.wait(60) == 1
    assert "the demo's worker ended" in demo.output()
    assert all(map(has_ended, children))


def test_without_kafka_the_demo_says_so_and_still_shows_the_match(run, tmp_path):
    port = free_port()
    cut_off = {
        "PITCHPULSE_CACHE": str(tmp_path),
        "PITCHPULSE_MAVEN_MIRROR": f"http://127.0.0.1:{free_port()}",
    }
    demo = run("demo", "--port", port, "--seconds", 200, env=cut_off | {"no_proxy": "127.0.0.1"})
    wait_for_values(demo, port)
    assert demo.stop() == 0
    assert "cannot fetch Apache Kafka" in demo.output()
    assert "WITHOUT KAFKA" in demo.output()


def test_the_panel_shows_values_phases_and_latency(monkeypatch):
    terminal = io.StringIO()
    console = Console(file=terminal, force_terminal=True, force_interactive=True, width=80, _environ={})
    monkeypatch.setattr(demo_screen, "Console", lambda **_: console)
    board, engine = demo_screen.Scoreboard(), Engine()
    with demo_screen.Screen(board) as screen:
        screen.playing("here", "through Kafka")
        for outgoing in Schedule("sample", Excerpt(start_s=26 * 60, duration_s=40, skip_gaps=True)):
            board.frame_due(outgoing, 0)
            board.add_results(engine.process([outgoing.value]))
            if len(board.ended) > 1 and board.latest.threat:
                break
        screen.refresh()
    for expected in ("Dortmund", f"{board.latest.threat:.1%}", "goal18", "latency"):
        assert expected in terminal.getvalue()
    assert re.search(r"\d\.\d s", terminal.getvalue())


def test_the_terminal_can_show_a_set_piece(capsys):
    board = Scoreboard()
    board.latest = decode_valuation(valuation(1, status="set_piece", team="home", restart="corner", goal=0.3))
    with Screen(board) as screen:
        screen.playing("http://127.0.0.1:8080/", "through Kafka")
        screen.refresh()
    assert "corner  goal 30.0%" in capsys.readouterr().out
