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
    shows: str
    """When it is on air, for the control room's empty preview."""
    options: Mapping[str, Any] = {}
    """Those of its own, in JSON Schema."""


OVERLAYS = (
    Overlay(
        "meter",
        "Threat meter",
        "The chance of a shot within 10 seconds, and its change in this phase.",
        "Shows during play",
    ),
    Overlay(
        "momentum",
        "Momentum",
        "A bar a minute, towards the side with the more threatening moment.",
        "Shows during play",
        {"breaks": {"type": "boolean", "title": "Keep at half time and full time", "default": False}},
    ),
    Overlay(
        "pitch",
        "Mini pitch",
        "The players, and this phase's values along the ball's path.",
        "Shows during play",
    ),
    Overlay(
        "goal",
        "Goal mouth",
        "In shooting range: the best target and the keeper's best spot.",
        "Shows with the ball in shooting range",
    ),
    Overlay(
        "surge",
        "Surge alert",
        "A banner when the threat climbs unusually fast.",
        "Shows when danger rises fast",
    ),
)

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
    files = {
        "control/index.html": templates.get_template("control.html").render(overlays=OVERLAYS),
        "graphics/all.html": page.render(title="all overlays", overlays=OVERLAYS),
    }
    for overlay in OVERLAYS:
        files[f"graphics/{overlay.name}.html"] = page.render(title=overlay.title.lower(), overlays=[overlay])
        files[f"graphics/{overlay.name}.mjs"] = module.render(overlay=overlay)
        files[f"graphics/{overlay.name}.ograf.json"] = json.dumps(_manifest(overlay), indent=2)
    return files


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
