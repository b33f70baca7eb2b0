import csv
import subprocess
import sys

import numpy as np
import pytest
from support.shot_cases import modelled, situation

from pitchpulse.errors import PitchpulseError
from pitchpulse.models.shot import ShotModel
from pitchpulse.models.shot_csv import score_csv
from pitchpulse.models.shot_scores import COLUMNS, BadShot, score_shots

HEADER = ",".join(COLUMNS)
ROW = "41.5,-3.25,51.2,-0.5,2.9,0.4"
SHOT = dict(zip(COLUMNS, map(float, ROW.split(",")), strict=True))
XG = ShotModel().xg(situation((41.5, -3.25), (51.2, -0.5)))[0]
SCORES = ",".join(f"{score:.5f}" for score in (*modelled((41.5, -3.25), (51.2, -0.5), (2.9, 0.4)), XG))


@pytest.fixture
def scored(tmp_path):
    def run(content):
        (tmp_path / "in.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        score_csv(tmp_path / "in.csv", tmp_path / "out.csv")
        return (tmp_path / "out.csv").read_bytes()

    return run


def test_python_takes_columns_and_single_numbers():
    scores = score_shots(
        {**SHOT, "target_y": [2.9, 0], "Defender 1 X": [None, 45], "defender_y1": [None, -2]}
    )
    assert f"{scores.beats_keeper[0]:.5f},{scores.goal[0]:.5f},{scores.xg[0]:.5f}" == SCORES
    assert scores.goal[1] == modelled((41.5, -3.25), (51.2, -0.5), (0, 0.4), [(45, -2)])[1]


def test_python_names_the_first_bad_row_and_its_column():
    with pytest.raises(BadShot, match=r"row 2, column keeper_y: .*not an empty goal") as caught:
        score_shots({**SHOT, "ball_x": np.array([40, 40, 99]), "keeper_y": [0, None, 0]})
    assert (caught.value.row, caught.value.column) == (2, "keeper_y")


def test_columns_of_different_lengths_are_refused():
    with pytest.raises(PitchpulseError, match="differ in length"):
        score_shots({**SHOT, "ball_x": [40], "ball_y": [0, 1]})


def test_a_target_off_the_frame_cannot_beat_the_keeper_but_a_stray_shot_may_go_in():
    scores = score_shots({**SHOT, "target_y": [4, 0, 30], "target_z": [1, 2.7, 1]})
    assert scores.beats_keeper.tolist() == [0, 0, 0]
    assert scores.goal[0] > 0.1 > 0.02 > scores.goal[2]


def test_a_penalty_is_marked_in_its_own_column():
    shot = {**SHOT, "ball_y": 0, "keeper_x": 52.5, "keeper_y": 0}
    goal = score_shots({**shot, "penalty": ["TRUE", "1", "no", ""]}).goal
    assert goal[0] == goal[1] > goal[2] == goal[3] == score_shots(shot).goal[0]


@pytest.mark.parametrize(
    "content",
    [
        f"{HEADER}\n{ROW}",
        f"My shots, 2026\n\n{HEADER}\n\n{ROW}\n,,,,,\n",
        f"{HEADER}\r{ROW},,\r",
        f"sep=,\n{HEADER.upper().replace('_', ' ')}\n{ROW.replace(',', ', ').replace('-', '−')}\n",
        f'{HEADER}\n"41.5","-3.25",5.12E1,-.5,+2.9,0.40\n',
    ],
)
def test_files_as_people_save_them_give_the_same_scores(scored, content):
    header, row = scored(content).decode().splitlines()
    assert header.endswith(",beats_keeper,goal,xg")
    assert row.endswith(SCORES)


def test_a_european_spreadsheet_gets_its_own_kind_of_file_back(scored):
    def european(text):
        return text.replace(",", ";").replace(".", ",")

    expected = european(f"\ufeff{HEADER},who,beats_keeper,goal,xg\r\n{ROW},João,{SCORES}\r\n")
    assert scored(european(f"\ufeff{HEADER},who\r\n{ROW},João\r\n")).decode() == expected


def test_other_columns_come_through_unchanged_whatever_their_encoding(scored):
    own = '007,Müller,"two\nlines, ""quoted""",-1.5e3,-,2026-03-07'
    output = scored(f"a,b,c,d,e,e,{HEADER}\n{own},{ROW}\n".encode("cp1252"))
    assert output.decode("cp1252").endswith(f"\n{own},{ROW},{SCORES}\n")


def test_text_is_not_left_to_run_as_a_formula(scored):
    output = scored(f"{HEADER},=a,b,c,d\n{ROW},=1+1,@SUM(A1),-2+A1,+x\n").decode().splitlines()
    header, row = csv.reader(output)
    assert (header[6], row[6:10]) == ("'=a", ["'=1+1", "'@SUM(A1)", "'-2+A1", "'+x"])


def test_the_users_own_goal_column_is_kept(scored):
    output = scored(f"{HEADER},goal\n{ROW},yes\n").decode()
    assert output == f"{HEADER},input_goal,beats_keeper,goal,xg\n{ROW},yes,{SCORES}\n"


def test_without_a_target_there_is_xg_alone(scored):
    assert scored(
        "ball_x,ball_y,keeper_x,keeper_y,goal\n41.5,-3.25,51.2,-0.5,no\n"
    ).decode().splitlines() == [
        "ball_x,ball_y,keeper_x,keeper_y,goal,xg",
        f"41.5,-3.25,51.2,-0.5,no,{XG:.5f}",
    ]
    assert scored(f"{HEADER}\n41.5,-3.25,51.2,-0.5,,\n").decode().endswith(f"-0.5,,,,,{XG:.5f}\n")


def test_xg_is_that_of_real_football():
    def xg(x, y=0, keeper=(51, 0), **more):
        return score_shots(
            {"ball_x": x, "ball_y": y, "keeper_x": keeper[0], "keeper_y": keeper[1], **more}
        ).xg[0]

    marked = {"defender1_x": 46, "defender1_y": 1.5}
    assert xg(49) > xg(44) > xg(38) > xg(30) > xg(20) > 0
    assert 0.01 < xg(27) < 0.06
    assert xg(44, head="yes", **marked) < 0.6 * xg(44, head="", **marked) < 0.6 * xg(44)
    assert xg(46, 14, (52, 3)) < 0.7 * xg(38)
    assert xg(47, keeper=(44, 9)) > 0.75
    assert xg(41.5, keeper=(52.5, 0), penalty=1) == pytest.approx(0.73, abs=0.03)


def test_a_header_alone_gives_a_header(scored):
    assert scored(HEADER).decode() == f"{HEADER},beats_keeper,goal,xg\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{HEADER}\n{ROW}\n\n40,0,wide,0,1,1", r"row 4 \(shot 2\), column keeper_x: 'wide' is not a number"),
        (
            f"{HEADER}\n" + f"{ROW}\n" * 9000 + "40,0,51,0,1",
            r"row 9002 \(shot 9001\), column target_z: there is no",
        ),
        (f"{HEADER}\n40,0,,,1,1", "row 2 .*column keeper_x: .*not an empty goal"),
        (f"{HEADER}\n40,inf,51,0,1,1", "row 2 .*column ball_y: inf"),
        (f"{HEADER}\n108,40,119,40,38,1", "column ball_x: 108 .*metres from the centre spot"),
        (f"{HEADER}\n-40,0,-51,0,1,1", "column keeper_x: .*the other goal"),
        (f"{HEADER}\n40,0,51,0,1,-2", "column target_z: -2"),
        (f"{HEADER}\n41,5,0,51,0,1,1", "row 2 has 7 cells"),
        (f'{HEADER},note\n{ROW},"open\n{ROW},x', "row 2 is not valid CSV"),
        (f"{HEADER},defender1_x,defender1_y\n{ROW},45,", "row 2 .*column defender1_y: there is no number"),
        (f"{HEADER},defender1_x\n{ROW},45", "no column defender1_y"),
        (f"{HEADER},penalty\n{ROW},1", "column penalty: a penalty needs the ball at"),
        (f"{HEADER},Ball X\n{ROW},1", "two columns for ball_x"),
        ("ball_x,ball_y,keeper_x,keeper_y,target_y\n1,1,1,1,1", "no column target_z"),
        (f"{HEADER}\n{ROW}".encode("utf-16"), "CSV UTF-8"),
        ("", "no header row"),
    ],
    ids=range(16),
)
def test_a_bad_file_is_refused_by_row_and_column_and_nothing_is_written(scored, tmp_path, content, message):
    with pytest.raises(PitchpulseError, match=message):
        scored(content)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_the_output_never_overwrites_the_input(tmp_path):
    (tmp_path / "in.csv").write_text(f"{HEADER}\n{ROW}\n")
    (tmp_path / "link.csv").symlink_to("in.csv")
    with pytest.raises(PitchpulseError, match="overwrite its input"):
        score_csv(tmp_path / "in.csv", tmp_path / "link.csv")


def test_the_command_works_without_the_training_extra(tmp_path):
    (tmp_path / "in.csv").write_text(f"{HEADER}\n{ROW}\n")
    program = (
        "import sys; sys.modules.update(torch=None, onnx=None); from pitchpulse.cli.app import main; main()"
    )

    def shots(*arguments):
        command = [sys.executable, "-c", program, "shots", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert shots("score", "in.csv", "-o", "out.csv").returncode == 0
    assert (tmp_path / "out.csv").read_text().endswith(f"{SCORES}\n")
    assert "`train` extra" in shots("table").stderr
