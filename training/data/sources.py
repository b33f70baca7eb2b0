"""Everything that can be trained on: tables, match files, and the open matches that kloppy downloads."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

from platformdirs import user_cache_path

from ...errors import PitchpulseError
from ...models.metadata import Source
from ...schema.outcomes import Zones
from ...tracking.archive import source_path
from ...tracking.states import ATTACK, NOBODY
from .dataset import Dataset, join
from .matches import read_match_file
from .passes import Passes, join_passes, passes_in
from .shot_times import ShotTimes
from .tables import read_table, read_table_passes

OPEN_MATCHES = {
    "idsse": ("J03WMX", "J03WN1", "J03WOH", "J03WOY", "J03WPY", "J03WQQ", "J03WR9"),
    "metrica": ("1", "2", "3"),
    "skillcorner": (
        "1886347",
        "1899585",
        "1925299",
        "1953632",
        "1996435",
        "2006229",
        "2011166",
        "2013725",
        "2015213",
        "2017461",
    ),
}


def read_sources(
    names: Sequence[str], zones: Zones, shots_path: Path | None, tell: Callable[[str], None]
) -> tuple[Dataset, tuple[Source, ...]]:
    shots = ShotTimes(shots_path) if shots_path else None
    parts: list[Dataset] = []
    sources: list[Source] = []
    for path in (path for name in names for path in paths_of(name, tell)):
        is_table = _is_table(path)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        part = read_table(path, zones) if is_table else read_match_file(str(path), zones, shots, tell)
        for earlier in sources:
            # A match on both sides of a split would flatter every figure; two with one id would merge.
            if both := set(earlier.matches) & set(part.matches):
                raise PitchpulseError(
                    f"the match {min(both)} is in both {earlier.name} and {path.name}: "
                    "give it once, or convert one again with another --match-id"
                )
        parts.append(part)
        sources.append(Source(path.name, digest, tuple(part.matches), len(part)))
        tell(
            f"{path.name}: {len(part):,} states, {len(part.starts):,} possessions, "
            f"{len(part.matches)} match{'es' * (len(part.matches) > 1)}"
        )
        if is_table and zones != Zones():
            tell(f"{path.name}: its labels are for the standard zones, so yours come from ball positions")
    data = join(parts)
    if shots:
        unused = shots.matches.keys() - set(data.match[data.continuous].tolist())
        if unused == shots.matches.keys():
            raise PitchpulseError(f"no match file has a match that {shots.path} names, such as {min(unused)}")
        if unused:
            tell(f"{shots.path}: no match file has {', '.join(sorted(unused))}, so those shots are not used")
    return data, tuple(sources)


def read_passes(names: Sequence[str], tell: Callable[[str], None]) -> Passes:
    parts: list[Passes] = []
    for path in (path for name in names for path in paths_of(name, tell)):
        part = read_table_passes(path) if _is_table(path) else passes_in(read_match_file(str(path), Zones()))
        part = part.take(part.states["counts"][:, ATTACK] > 1)
        if both := {match for earlier in parts for match in earlier.match.tolist()} & set(
            part.match.tolist()
        ):
            raise PitchpulseError(f"the match {min(both)} is given twice")
        parts.append(part)
        counts = (len(part.match), part.complete.sum(), (part.target != NOBODY).sum())
        tell("{}: {:,} passes, {:,} complete, {:,} with a target".format(path.name, *counts))
    return join_passes(parts)


def _is_table(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def paths_of(name: str, tell: Callable[[str], None]) -> list[Path]:
    if not name.startswith("open:"):
        return [source_path(name)]
    provider, _, match = name.removeprefix("open:").partition(":")
    if provider not in OPEN_MATCHES:
        raise PitchpulseError(
            f"{name} is no open data set: choose from {', '.join(f'open:{known}' for known in OPEN_MATCHES)}"
        )
    # SkillCorner goes on adding matches, which any number may name.
    if (
        match
        and match not in OPEN_MATCHES[provider]
        and not (provider == "skillcorner" and match.isdecimal())
    ):
        raise PitchpulseError(
            f"open:{provider} has no match {match}: choose from {', '.join(OPEN_MATCHES[provider])}"
        )
    return [_open_match(provider, one, tell) for one in ([match] if match else OPEN_MATCHES[provider])]


def _open_match(provider: str, match: str, tell: Callable[[str], None]) -> Path:
    """The match as a match file, downloaded and converted the first time that it is asked for."""
    path = user_cache_path("pitchpulse") / "open-matches" / f"{provider}-{match}.jsonl.gz"
    if not path.exists():
        from kloppy import metrica, skillcorner, sportec

        from ...tracking.convert import dataset_frames, write_match

        load = {
            "idsse": sportec.load_open_tracking_data,
            "metrica": metrica.load_open_data,
            "skillcorner": skillcorner.load_open_data,
        }[provider]
        tell(f"downloading open:{provider}:{match} to {path}")
        try:
            dataset = load(match_id=match)
        except Exception as error:  # kloppy passes on whatever its HTTP library and parsers raise.
            raise PitchpulseError(
                f"cannot download open:{provider}:{match}: {error!r}. "
                "Without internet, fetch its files elsewhere and use `pitchpulse convert`"
            ) from None
        path.parent.mkdir(parents=True, exist_ok=True)
        write_match(dataset_frames(dataset, f"metrica-{match}" if provider == "metrica" else match), path)
    return path
