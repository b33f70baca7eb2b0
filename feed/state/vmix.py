"""One flat row of ready text. It has the same keys in the same order always: vMix may map by position."""

from collections.abc import Mapping

from ...schema.frames import SIDES, Side
from ...schema.outcomes import FIRST_OUTCOMES, LATER_OUTCOMES, headline
from ..style import Style
from . import views
from .director import DEFAULT_MODES, Cue
from .graphics import live, recaps
from .view import View

Row = dict[str, str]
_OPTIONS = 3


def row(match_id: str, view: View, cue: Cue, style: Style) -> Row:
    board, shown = views.board(view, cue, style), views.picture(match_id, view, cue, 0)
    teams, play, figures = board.teams, view.valuation, cue.figures
    names: dict[Side | None, str] = {None: "", **{side: card.name for side, card in teams.items()}}
    aim = cue.graphics.get("goal")
    shot = aim.shot if isinstance(aim, live.Aim) and aim.team else None
    return {
        "match": match_id,
        "status": play.status if play else view.state,
        "clock": clock_text(shown.clock) if play else "",
        "home": names["home"],
        "away": names["away"],
        "team": names[cue.band.team],
        "value": _percent(headline(figures)),
        "delta": _points(headline(figures and figures.delta)),
        **{name: _percent(figures and getattr(figures, name)) for name in FIRST_OUTCOMES},
        "swing": _points(figures and figures.swing),
        "surge": names[cue.surge and cue.surge.team],
        "shot_chance": _percent(shot and shot.chance),
        "carrier": shown.carrier_name or "",
        "team_colour": teams[cue.band.team].colour if cue.band.team else "#00000000",
        "home_colour": teams["home"].colour,
        "away_colour": teams["away"].colour,
        "restart": style.words[play.restart] if play and play.restart else "",
        "xg": _percent(shot and shot.xg),
        **{name: _percent(figures and getattr(figures, name)) for name in LATER_OUTCOMES},
        "held": "1" * cue.held,
        **{f"show_{name}": "1" * (name in shown.graphics) for name in (*DEFAULT_MODES, "replay")},
        **_blank_unless(view.state != "hidden", _totals(board, view, style)),
        **_shot(cue.graphics.get("shot"), names, style),
        **_set_piece(cue.graphics.get("set_piece"), names, style),
        **_player(cue.graphics.get("player"), names, style),
        **_options(views.layers(views.reading_of(view, cue), cue), style),
    }


def _blank_unless(shown: object, row: Row) -> Row:
    return row if shown else dict.fromkeys(row, "")


def _totals(board: views.Board, view: View, style: Style) -> Row:
    row = {"interval": style.words[view.interval] if view.interval else ""}
    for side in SIDES:
        totals = board.totals.get(side) or views.TeamTotals(0, 0, 0, 0, None)
        scorers = [one for one in board.goals if one.counts and one.team == side]
        own = {
            "score": str(totals.goals),
            "xg": style.number(totals.xg, 2),
            "shots": str(totals.shots),
            "passes": str(totals.passes),
            "possession": _percent(totals.possession),
            "scorers": ", ".join(
                f"{one.name or style.words['goal']} {int(one.clock // 60) + 1}′" for one in scorers
            ),
        }
        row |= {
            f"{side}_{name}": text for name, text in _blank_unless(view.run and board.totals, own).items()
        }
    return row


def _shot(card: object, names: Mapping[Side | None, str], style: Style) -> Row:
    keys = ("shot_title", "shot_team", "shot_player", "shot_xg", "shot_speed", "shot_distance", "shot_best")
    if not isinstance(card, recaps.Strike):
        return dict.fromkeys(keys, "")
    texts = (
        *(
            style.words["goal" if card.goal else "header" if card.head else "shot"],
            names[card.team],
            card.name or "",
        ),
        *(style.number(card.xg, 2), style.number(card.speed_kmh, 0), style.number(card.distance_m, 0)),
        _percent(card.shot.chance),
    )
    return dict(zip(keys, texts, strict=True))


def _set_piece(card: object, names: Mapping[Side | None, str], style: Style) -> Row:
    keys = ("set_piece", "set_piece_team", "set_piece_value", "set_piece_goal")
    if not isinstance(card, live.Placed):
        return dict.fromkeys(keys, "")
    texts = (
        style.words[card.restart or "free_kick"],
        names[card.team],
        _percent(card.value),
        _percent(card.goal),
    )
    return dict(zip(keys, texts, strict=True))


def _player(card: object, names: Mapping[Side | None, str], style: Style) -> Row:
    keys = [f"player_{one}" for one in ("name", "number", "team", "passes", "threat", "shots", "xg", "goals")]
    if not isinstance(card, recaps.Figures):
        return dict.fromkeys(keys, "")
    texts = (
        *(
            card.name or "",
            style.number(card.number, 0),
            names[card.team],
            f"{card.passes_completed}/{card.passes}",
        ),
        *(_points(card.pass_value), str(card.shots), style.number(card.xg, 2), str(card.goals)),
    )
    return dict(zip(keys, texts, strict=True))


def _options(layers: views.Layers | None, style: Style) -> Row:
    options, row = layers.options if layers else [], {}
    for index in range(_OPTIONS):
        one, key = options[index] if index < len(options) else None, f"option{index + 1}"
        row[key] = (one.name or style.words["a_player"]) if one else ""
        row |= {
            f"{key}_chance": _percent(one and one.pass_chance),
            f"{key}_value": _percent(one and one.pass_value),
        }
    grid = layers.control.home if layers and layers.control else []
    return row | {"home_control": _percent(sum(grid) / len(grid) / 100 if grid else None)}


def clock_text(clock_s: float | None) -> str:
    return "" if clock_s is None else "{:02d}:{:02d}".format(*divmod(max(int(clock_s), 0), 60))


def _percent(chance: float | None) -> str:
    return "" if chance is None else f"{chance:.0%}"


def _points(change: float | None) -> str:
    return "" if change is None else f"{change * 100:+z.0f}".replace("+0", "0")
