"""A broadcaster's house style, from one TOML file: colours, typeface, teams and every word on screen."""

import hashlib
import re
import tomllib
import unicodedata
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field

from ..analysis import colours
from ..errors import PitchpulseError
from ..schema.outcomes import OUTCOMES

LANGUAGES = Path(__file__).parent / "languages"
MAX_FILE_BYTES = 5_000_000
_FONTS, _IMAGES = (".woff2", ".woff", ".ttf", ".otf"), (".png", ".svg", ".jpg", ".jpeg", ".webp")
_PLACEHOLDER = re.compile(r"\{(\w*)\}")
Words = Annotated[str, Meta(max_length=200)]


class Colours(Struct, forbid_unknown_fields=True):
    panel: str = colours.PANEL
    text: str = "#ffffff"
    soft: str = "#aab6cb"
    rule: str = "#2a3650"
    idle: str = "#1d283d"


class Typeface(Struct, forbid_unknown_fields=True):
    regular: str
    bold: str | None = None


class TeamStyle(Struct, forbid_unknown_fields=True):
    name: Words | None = None
    colour: str | None = None
    crest: str | None = None


class _File(Struct, forbid_unknown_fields=True):
    language: str = "en"
    colours: Colours = field(default_factory=Colours)
    typeface: Typeface | None = None
    teams: dict[str, TeamStyle] = {}
    words: dict[str, Words] = {}


class Style:
    """Files that it names are read once, and get addresses that say nothing of them."""

    def __init__(self, path: Path | None = None) -> None:
        self.files: dict[str, bytes] = {}
        self._folder = path.parent if path else Path()
        try:
            self._read(tomllib.loads(path.read_text("utf-8-sig")) if path else {})
        except (OSError, ValueError, msgspec.ValidationError, PitchpulseError) as error:
            raise PitchpulseError(f"cannot use the style {path}: {error}") from None

    def _read(self, content: dict[str, Any]) -> None:
        given = msgspec.convert(content, _File)
        self.words = _words(given.language, given.words)
        self.colours = {name: _colour(one) for name, one in msgspec.structs.asdict(given.colours).items()}
        panel, text = (colours.parse(self.colours[name]) or (0, 0, 0) for name in ("panel", "text"))
        if colours.contrast(panel, text) < colours.MIN_CONTRAST:
            raise PitchpulseError("its text could not be read on its panel: give both under [colours]")
        self.kits = colours.kits if sum(panel) < sum(text) else colours.kits_on_white
        self._teams = {
            _plain(name): TeamStyle(
                team.name,
                team.colour and _colour(team.colour),
                team.crest and self._keep(team.crest, _IMAGES),
            )
            for name, team in given.teams.items()
        }
        face = given.typeface
        fonts = face and [self._keep(one, _FONTS) for one in (face.regular, face.bold or face.regular)]
        self.sheet = msgspec.json.encode(
            {"language": given.language, "colours": self.colours, "fonts": fonts, "words": self.words}
        )
        """What an overlay is sent."""

    def team(self, name: str | None) -> TeamStyle:
        return self._teams.get(_plain(name or "")) or TeamStyle()

    def say(self, key: str, **values: object) -> str:
        return _PLACEHOLDER.sub(lambda found: str(values[found[1]]), self.words[key])

    def number(self, number: float | None, decimals: int) -> str:
        return "" if number is None else f"{number:.{decimals}f}".replace(".", self.words["decimal_mark"])

    def _keep(self, name: str, suffixes: tuple[str, ...]) -> str:
        path = self._folder / name
        if path.suffix.lower() not in suffixes:
            raise PitchpulseError(f"{name} must be one of {', '.join(suffixes)}")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise PitchpulseError(f"{name} is larger than {MAX_FILE_BYTES // 10**6} MB")
        content = path.read_bytes()
        self.files[address := f"style/{hashlib.sha256(content).hexdigest()[:20]}{path.suffix.lower()}"] = (
            content
        )
        return address


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def _colour(text: str) -> str:
    if (rgb := colours.parse(text)) is None:
        raise PitchpulseError(f"{text!r} is not a colour like #0b1220")
    return "#" + bytes(round(255 * part) for part in rgb).hex()


def _words(language: str, own: dict[str, str]) -> dict[str, str]:
    shipped = {path.stem: tomllib.loads(path.read_text("utf-8")) for path in sorted(LANGUAGES.glob("*.toml"))}
    if language not in shipped:
        raise PitchpulseError(f"language must be {' or '.join(shipped)}. For another, give its [words]")
    english = shipped["en"]
    for one in OUTCOMES:
        english |= {f"{one.name}_title": one.title, f"{one.name}_caption": one.caption.format("{size}")}
        english |= {f"{one.name}_zone": one.zone.label.format("{size}")} if one.zone else {}
    for key, text in own.items():
        if key not in english:
            near = get_close_matches(key, english, 1)
            raise PitchpulseError(f"there is no word {key}" + (f": did you mean {near[0]}?" if near else ""))
        if unknown := {*_PLACEHOLDER.findall(text)} - {*_PLACEHOLDER.findall(english[key])}:
            raise PitchpulseError(f"{key} has no {{{min(unknown)}}}: in English it is {english[key]!r}")
    return english | shipped[language] | own
