"""Apache Kafka's jars: fetched once into the user's cache, and checked against pinned checksums."""

import hashlib
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from platformdirs import user_cache_path

from ...errors import PitchpulseError

log = logging.getLogger(__name__)

PINS = Path(__file__).parents[1] / "data" / "kafka-jars.sha256"


class KafkaUnavailable(PitchpulseError):
    """The jars are not in the cache and cannot be fetched."""


class Jar(NamedTuple):
    sha256: str
    path: str
    """Within a Maven repository."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def is_in(self, folder: Path) -> bool:
        file = folder / self.name
        return file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == self.sha256


def pinned_jars(pins: Path | None = None) -> list[Jar]:
    return [Jar(*line.split()) for line in (pins or PINS).read_text().splitlines()]


def cache_folder() -> Path:
    return Path(os.environ.get("PITCHPULSE_CACHE") or user_cache_path("pitchpulse")).absolute() / "kafka"


def fetch_jars(mirror: str | None = None, pins: Path | None = None) -> list[Path]:
    """The class path. What is missing or damaged is fetched from `mirror`, else from Maven Central.

    `pins` lists the jars of another release of Kafka.
    """
    folder, jars = (
        cache_folder() if pins is None else cache_folder().with_name(f"other-{pins.stem}"),
        pinned_jars(pins),
    )
    if missing := [jar for jar in jars if not jar.is_in(folder)]:
        log.info("fetching Apache Kafka, once, into %s", folder)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            _download(missing, mirror or os.environ.get("PITCHPULSE_MAVEN_MIRROR"), folder)
        except (OSError, PitchpulseError) as error:
            raise KafkaUnavailable(
                f"cannot fetch Apache Kafka: {error}.\n"
                "Behind a proxy, set HTTPS_PROXY, and REQUESTS_CA_BUNDLE if it has its own certificate. "
                "Or set PITCHPULSE_MAVEN_MIRROR to your company's Maven repository, "
                f"copy {folder} from another machine, or name a Kafka that you already have with --broker."
            ) from None
    return [folder / jar.name for jar in jars]


def _download(jars: list[Jar], mirror: str | None, folder: Path) -> None:
    from jgo.maven import MavenContext

    if mirror and not mirror.startswith(("https://", "http://")):
        raise PitchpulseError("the mirror's address must start with https:// or http://")
    # The address may hold a password, which jgo's errors and logs would repeat.
    source = mirror.split("/")[2].rpartition("@")[2] if mirror else "Maven Central"
    logging.getLogger("jgo").setLevel(logging.CRITICAL)

    def fetch(jar: Jar) -> None:
        *group, artifact, version, _ = jar.path.split("/")
        try:
            fetched = maven.project(".".join(group), artifact).at_version(version).artifact().resolve()
        except RuntimeError:
            raise PitchpulseError(f"{source} does not have {jar.name}, or refused it") from None
        except OSError as error:
            raise PitchpulseError(f"no answer from {source} ({_root_cause(error)})") from None
        if not jar.is_in(fetched.parent):
            raise PitchpulseError(f"{jar.name} from {source} does not match its pinned checksum")
        fetched.replace(folder / jar.name)

    with TemporaryDirectory(dir=folder) as scratch, ThreadPoolExecutor(6) as pool:
        remotes = {"mirror": mirror.rstrip("/")} if mirror else None
        maven = MavenContext(repo_cache=Path(scratch), local_repos=[], remote_repos=remotes, timeout=15)
        fetch(jars[0])  # Alone, so that a blocked network costs one timeout.
        list(pool.map(fetch, jars[1:]))


def _root_cause(error: BaseException) -> BaseException:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return error
