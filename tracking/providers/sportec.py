"""Sportec: XML with all of one object's frames together, so a whole match must be read before its first."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from ...errors import PitchpulseError
from ..sightings import AWAY, HOME, OUTSIDE_PERIODS, Omissions, Person, Sheet, Sighting, Squad
from .files import read_blocks, read_head
from .layouts import Files, Layout, Role, require_same_match
from .metadata import Node, pitch_of, read_metadata
from .periods import USUAL_FPS

_SECTIONS = ("firstHalf", "secondHalf", "firstHalfExtra", "secondHalfExtra")
_KICK_OFF_FRAMES = (10_000, 100_000, 200_000, 250_000)
_HOLDERS = {"1": HOME, "2": AWAY}
_LONGEST_PERIOD_S = 75 * 60
_TAG = re.compile(r'<Frame(?: N="(\d{1,9})" T="([^"]*)" X="(-?[\d.]+)" Y="(-?[\d.]+)")?([^<>]*>?)')
"""Frame or FrameSet. The usual first attributes are taken at once, as a match has three million."""
_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*["']([^"']*)""")


class _Period:
    def __init__(self) -> None:
        self.numbers, self.who, self.x, self.y = array("q"), array("i"), array("f"), array("f")
        self.times: dict[int, str | None] = {}
        self.balls: dict[int, tuple[tuple[float, float, float | None], bool | None, int | None]] = {}


def _tags(files: Files, left_out: Omissions) -> Iterator[tuple[str, int, re.Match[str]]]:
    """Each with the text that it is in, and the number of that text's first line."""
    rest, line = "", 1
    for block in read_blocks(files["positions"][0], left_out):
        text, opening, rest = (rest + block.decode("latin-1")).rpartition("<")
        rest = (opening + rest)[:10_000]
        for tag in _TAG.finditer(text):
            yield text, line, tag
        line += text.count("\n")
    if not rest.startswith("</PutDataRequest"):
        left_out.tell(f"{files['positions'][0]} is cut short, so its last period may lack players")
    yield from ((rest, line, tag) for tag in _TAG.finditer(rest))


def _read(files: Files, sheet: Sheet, left_out: Omissions) -> Iterator[Sighting]:
    periods: dict[int, _Period] = defaultdict(_Period)
    people: list[tuple[int, Person]] = []
    sides = {squad.id: side for side, squad in enumerate(sheet.squads)}
    period, is_ball, skipped = None, False, None
    for text, line, tag in _tags(files, left_out):
        number, time, x, y, others = tag.groups()
        if others.startswith("Set"):
            about = dict(_ATTRIBUTE.findall(others))
            section, team = about.get("GameSection"), about.get("TeamId", "")
            period, is_ball, skipped = None, team.upper() == "BALL", None
            if section not in _SECTIONS:
                skipped = OUTSIDE_PERIODS if is_ball else None
            elif is_ball or team in sides:
                period = periods[_SECTIONS.index(section)]
            elif not team.lower().startswith("referee"):
                skipped = "positions of people of neither team"
            if team in sides:
                squad, own_id = sheet.squads[sides[team]], about.get("PersonId", "")
                people.append((sides[team], squad.by_id.setdefault(own_id, squad.person(own_id))))
        elif period is None:
            left_out.add(skipped or "", skipped is not None)
        else:
            try:
                fields = dict(_ATTRIBUTE.findall(others)) if is_ball or number is None else {}
                if number is None:
                    number, time, x, y = fields["N"][:9], fields.get("T"), fields["X"], fields["Y"]
                frame_id, place = int(number), (float(x), float(y))
            except KeyError, ValueError:
                where = f"{files['positions'][0]}, line {line + text.count('\n', 0, tag.start())}"
                left_out.bad(where, "it is not a whole Frame, with N, X and Y")
                continue
            period.times.setdefault(frame_id, time)
            if is_ball:
                in_play = {"1": True, "0": False}.get(fields.get("BallStatus", ""))
                holder = _HOLDERS.get(fields.get("BallPossession", ""))
                period.balls[frame_id] = (*place, Node(fields.get("Z")).number), in_play, holder
            else:
                period.numbers.append(frame_id)
                period.who.append(len(people) - 1)
                period.x.append(place[0])
                period.y.append(place[1])
    for index in sorted(periods):
        yield from _sightings(index, periods.pop(index), people)


def _sightings(index: int, period: _Period, people: list[tuple[int, Person]]) -> Iterator[Sighting]:
    import numpy as np  # Here, so that the other providers start without it.

    from .long_rows import spots_by_frame

    numbers = sorted(period.times)
    if not numbers:
        return
    timed = [(n, time_s) for n in numbers[:200] if (time_s := Node(period.times[n]).time_s)]
    steps_s = [(b[1] - a[1]) / (b[0] - a[0]) for a, b in pairwise(timed) if b[1] > a[1]]
    step_s = 1 / round(1 / median(steps_s), 1) if steps_s and median(steps_s) < 5 else 1 / USUAL_FPS
    first = _KICK_OFF_FRAMES[index]
    first = first if 0 <= (numbers[0] - first) * step_s < _LONGEST_PERIOD_S else numbers[0]
    kick_off_s = timed[0][1] - (timed[0][0] - first) * step_s if timed else None
    who, x, y = (np.array(column) for column in (period.who, period.x, period.y))
    spots = spots_by_frame(len(numbers), np.searchsorted(numbers, period.numbers), who, x, y, people)
    for number, (home, away) in zip(numbers, spots, strict=True):
        ball, in_play, holder = period.balls.get(number, (None, None, None))
        yield Sighting(
            number, index, (number - first) * step_s, home, away, ball, in_play, holder, kick_off_s
        )


def _squad(side: int, meta: Node) -> Squad:
    role, general = ("home", "guest")[side], meta.find("general")
    stated_id = general.get(f"{role}teamid").text
    team = next(
        (
            team
            for team in meta.find("teams").get("team").items()
            if team.get("role").text == role or (stated_id and team.get("teamid").text == stated_id)
        ),
        Node(),
    )
    if not (team_id := team.get("teamid").text or stated_id):
        raise PitchpulseError(f"the match information does not say which is the {role} team")
    name = team.get("teamname").text or general.get(f"{role}teamname").text
    squad = Squad(side, team_id, name, team.get("playershirtmaincolor").text)
    for player in team.get("players").each("personid"):
        name, keeper = player.get("shortname").text or player.full_name, player.get("playingposition").text
        squad.add([player.get("personid").text], player.get("shirtnumber").whole, name, keeper == "TW")
    return squad


def _sheet(files: Files) -> Sheet:
    meta = read_metadata(*files["match information"])
    head = read_head(files["positions"][0]).decode("latin-1")
    tracked, size = re.search(r'\bMatchId="([^"]*)"', head), re.search(r"<PitchSize[^>]*>", head)
    match_id, sizes = meta.find("matchid").text, Node(dict(_ATTRIBUTE.findall(size[0] if size else "")))
    require_same_match(match_id, tracked and tracked[1])
    return Sheet(
        match_id or (tracked and tracked[1]),
        (_squad(HOME, meta), _squad(AWAY, meta)),
        pitch_of(sizes.get("X").number, sizes.get("Y").number)
        or pitch_of(meta.find("pitchx").number, meta.find("pitchy").number),
        meta.find("kickofftime", "plannedkickofftime").time_s,
    )


LAYOUTS = (
    Layout(
        (Role("positions", rb"<Positions\b|<FrameSet\b"), Role("match information", rb"<MatchInformation\b")),
        "the match information XML and the positions XML",
        _sheet,
        read=_read,
    ),
)
