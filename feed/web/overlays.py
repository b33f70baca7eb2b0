"""The overlays. Each one's page, OGraf module, manifest and place in the control room follow this list."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader


class Overlay(NamedTuple):
    name: str
    """It is drawn by `static/graphics/lib/NAME.js`."""
    title: str
    description: str
    needs: tuple[str, ...] = ()
    """The scripts that must be loaded before its own."""
    options: Mapping[str, Any] = {}
    """Those of its own, in JSON Schema."""


_BREAKS = {"breaks": {"type": "boolean", "title": "Keep at half time and full time", "default": False}}
# Each is drawn over those before it.
OVERLAYS = (
    Overlay("meter", "Threat meter", "The chance of a shot within 10 seconds, and its change in this phase."),
    Overlay(
        "momentum",
        "Momentum",
        "A bar a minute, towards the side with the better moment.",
        ("chart",),
        _BREAKS,
    ),
    Overlay(
        "pitch", "Mini pitch", "The players, the ball's path, pass options and pitch control.", ("field",)
    ),
    Overlay("goal", "Where to shoot", "In range: the best target and the keeper's best spot.", ("mouth",)),
    Overlay("surge", "Surge alert", "A banner when the threat climbs unusually fast."),
    Overlay("shot", "Shot card", "A shot's xG, speed and distance, frozen at the strike.", ("mouth",)),
    Overlay("set_piece", "Set piece", "What a corner or a free kick is worth."),
    Overlay("score", "Score and xG", "The score, and each side's xG through the match.", ("chart",)),
    Overlay("player", "Player card", "One player's match so far."),
    Overlay("board", "Match board", "The score and totals, at half time and full time.", ("chart", "score")),
    Overlay(
        "replay",
        "Instant replay",
        "An attack, full screen, with its key pass explained.",
        ("field", "replay_pitch"),
    ),
)
LAYERS = {"options": "Pass options", "control": "Pitch control"}
"""Of the mini pitch. The operator switches these as if they were graphics."""

_COMMON_OPTIONS = {
    "feed": {"type": "string", "title": "Feed's address", "default": "http://127.0.0.1:8080"},
    "match": {"type": "string", "title": "Match id", "default": ""},
    "key": {"type": "string", "title": "View key", "default": ""},
    "output": {"type": "string", "title": "Output", "default": "main"},
    "x": {"type": "number", "title": "Move right (px)", "default": 0},
    "y": {"type": "number", "title": "Move down (px)", "default": 0},
    "scale": {"type": "number", "title": "Scale", "default": 1},
}


def overlay_files() -> dict[str, str]:
    """The files that are made from the list, by their addresses."""
    templates = Environment(loader=PackageLoader(__package__ or ""), autoescape=True, trim_blocks=True)
    page, module = templates.get_template("overlay.html"), templates.get_template("overlay.mjs")
    titles = {one.name: one.title for one in OVERLAYS if one.name != "replay"} | LAYERS
    room = templates.get_template("control.html").render(
        overlays=OVERLAYS, scripts=_scripts(*OVERLAYS), titles=titles
    )
    files = {
        "control/index.html": room,
        "graphics/all.html": page.render(
            title="all overlays", overlays=OVERLAYS, scripts=_scripts(*OVERLAYS)
        ),
    }
    for one in OVERLAYS:
        files[f"graphics/{one.name}.html"] = page.render(
            title=one.title.lower(), overlays=[one], scripts=_scripts(one)
        )
        files[f"graphics/{one.name}.mjs"] = module.render(overlay=one, scripts=_scripts(one))
        files[f"graphics/{one.name}.ograf.json"] = json.dumps(_manifest(one), indent=2)
    return files


def _scripts(*overlays: Overlay) -> list[str]:
    return [*dict.fromkeys(script for one in overlays for script in (*one.needs, one.name))]


def _manifest(overlay: Overlay) -> dict[str, Any]:
    return {
        "$schema": "https://ograf.ebu.io/v1/specification/json-schemas/graphics/schema.json",
        "id": f"pitchpulse.{overlay.name}",
        "version": "1",
        "name": f"pitchpulse {overlay.title.lower()}",
        "description": overlay.description,
        "main": f"{overlay.name}.mjs",
        "supportsRealTime": True,
        "supportsNonRealTime": False,
        "stepCount": 1,
        "schema": {"type": "object", "properties": {**_COMMON_OPTIONS, **overlay.options}},
    }
