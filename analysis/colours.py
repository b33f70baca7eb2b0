"""Team colours that can be read on the graphics' dark panels, and told apart."""

import colorsys
import math
import re
from functools import lru_cache
from typing import NamedTuple

Rgb = tuple[float, float, float]

PANEL = "#0b1220"
HOME, AWAY = "#2f9bff", "#ff8a1f"
CHANGE_KITS = ("#f4f6fa", "#ffd23f", HOME)
MIN_CONTRAST = 3.5
MIN_GREY_CONTRAST = 6.5
MIN_PAPER_CONTRAST = 2.0
MIN_DISTANCE = 0.16
HEX = re.compile(r"#?([0-9a-f]{6}|[0-9a-f]{3})", re.IGNORECASE)


class Kit(NamedTuple):
    colour: str
    ink: str
    """For text that stands on `colour`."""


@lru_cache(maxsize=1024)
def kits(home: str | None, away: str | None) -> tuple[Kit, Kit]:
    """Lighten a colour that is too dark. If the two then clash, the away side changes, as on the pitch."""
    first, second = _legible(parse(home) or _rgb(HOME)), _legible(parse(away) or _rgb(AWAY))
    if distance(first, second) < MIN_DISTANCE:
        spares = [_rgb(spare) for spare in CHANGE_KITS]
        if parse(away) and not parse(home):
            # A real colour outranks our own default.
            first = max(spares, key=lambda spare: distance(second, spare))
        else:
            second = max(spares, key=lambda spare: distance(first, spare))
    return _kit(first), _kit(second)


@lru_cache(maxsize=1024)
def kits_on_white(home: str | None, away: str | None) -> tuple[Kit, Kit]:
    """The same for paper, where it is a pale colour that must be darkened."""
    first, second = _darkened(parse(home) or _rgb(HOME)), _darkened(parse(away) or _rgb(AWAY))
    if distance(first, second) < MIN_DISTANCE:
        second = max(
            (_darkened(_rgb(one)) for one in (PANEL, HOME, AWAY)), key=lambda one: distance(first, one)
        )
    return _kit(first), _kit(second)


def parse(text: str | None) -> Rgb | None:
    found = HEX.fullmatch((text or "").strip())
    return _rgb(found[1]) if found else None


def contrast(one: Rgb, other: Rgb) -> float:
    """WCAG 2's contrast ratio, from 1 to 21."""
    dark, light = sorted(
        0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05 for r, g, b in (_linear(one), _linear(other))
    )
    return light / dark


def distance(one: Rgb, other: Rgb) -> float:
    """Distance in Oklab. Red against green counts for less, since one man in twelve sees it poorly."""
    (l1, a1, b1), (l2, a2, b2) = _oklab(one), _oklab(other)
    return math.hypot(l1 - l2, 0.55 * (a1 - a2), b1 - b2)


def _rgb(text: str) -> Rgb:
    digits = text.removeprefix("#")
    r, g, b = bytes.fromhex(digits if len(digits) == 6 else "".join(2 * digit for digit in digits))
    return r / 255, g / 255, b / 255


def _linear(rgb: Rgb) -> list[float]:
    return [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in rgb]


def _oklab(rgb: Rgb) -> Rgb:
    r, g, b = _linear(rgb)
    long = math.cbrt(0.4122215 * r + 0.5363325 * g + 0.0514460 * b)
    medium = math.cbrt(0.2119035 * r + 0.6806995 * g + 0.1073970 * b)
    short = math.cbrt(0.0883025 * r + 0.2817188 * g + 0.6299787 * b)
    return (
        0.2104543 * long + 0.7936178 * medium - 0.0040720 * short,
        1.9779985 * long - 2.4285922 * medium + 0.4505937 * short,
        0.0259040 * long + 0.7827718 * medium - 0.8086758 * short,
    )


def _legible(rgb: Rgb) -> Rgb:
    hue, lightness, saturation = colorsys.rgb_to_hls(*rgb)
    # A grey has no hue to set it off from the panel, so it needs more light.
    needed = MIN_GREY_CONTRAST if max(rgb) - min(rgb) < 0.12 else MIN_CONTRAST
    while contrast(rgb, _rgb(PANEL)) < needed:
        lightness += 0.01
        rgb = colorsys.hls_to_rgb(hue, lightness, saturation)
    return rgb


def _darkened(rgb: Rgb) -> Rgb:
    while contrast(rgb, (1, 1, 1)) < MIN_PAPER_CONTRAST:
        rgb = (0.97 * rgb[0], 0.97 * rgb[1], 0.97 * rgb[2])
    return rgb


def _kit(rgb: Rgb) -> Kit:
    ink = "#ffffff" if contrast(rgb, (1, 1, 1)) >= MIN_CONTRAST else PANEL
    return Kit("#" + bytes(round(c * 255) for c in rgb).hex(), ink)
