"""One set of settings for every Kafka client: kafka-python, and aiokafka under Faust and in the feed."""

import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...errors import PitchpulseError

if TYPE_CHECKING:
    from ssl import SSLContext

SASL_MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")
_ADDRESS = re.compile(r"(?:[\w.-]+|\[[0-9A-Fa-f:.]+\]):(\d{1,5})")
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


class Secret(str):
    """Hidden in a repr: kafka-python logs its whole configuration at debug level."""

    def __repr__(self) -> str:
        return "'<hidden>'"


@dataclass(frozen=True, kw_only=True)
class KafkaSettings:
    """Each field is also an option of the commands, and a `PITCHPULSE_*` variable."""

    broker: str = "127.0.0.1:9092"
    """HOST:PORT, or several with commas between."""
    prefix: str = "pitchpulse"
    group: str | None = None
    tls: bool = False
    """Also switched on by `ca_file` or `cert_file`."""
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    key_password: str | None = None
    sasl_mechanism: str | None = None
    username: str | None = None
    password: str | None = None
    sasl_without_tls: bool = False
    """SASL switches TLS on unless this is set, so that a forgotten option never exposes a password."""
    partitions: int = 4
    """Few, because frames that arrive together wait for the work on every partition that they are on."""
    replication: int | None = None
    """None: three copies, or one on each broker of a smaller cluster."""
    retention_hours: float = 72

    def __post_init__(self) -> None:
        for name in ("password", "key_password"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, Secret(value))
        if self.sasl_mechanism:
            object.__setattr__(self, "sasl_mechanism", self.sasl_mechanism.upper())
        self._check_names()
        self._check_security()
        if self.partitions < 1 or (self.replication is not None and self.replication < 1):
            raise PitchpulseError("--partitions and --replication must be at least 1")
        if not 0 < self.retention_hours <= 1_000_000:
            raise PitchpulseError("--retention-hours must be above 0 and at most 1,000,000")

    def _check_names(self) -> None:
        for address in self.addresses:
            found = _ADDRESS.fullmatch(address)
            if not found or not 0 < int(found[1]) < 65_536:
                # The address is not repeated, as a URL may hold a password.
                raise PitchpulseError("--broker must be HOST:PORT, such as 127.0.0.1:9092, with no scheme")
        for option, name in (("--prefix", self.prefix), ("--group", self.group)):
            if name is not None and not _NAME.fullmatch(name):
                raise PitchpulseError(
                    f"{option} {name!r} cannot be part of a topic's name: "
                    "use up to 100 letters, digits, '.', '_' and '-', starting with a letter or digit"
                )

    def _check_security(self) -> None:
        login = (self.sasl_mechanism, self.username, self.password)
        if any(login) and not all(login):
            raise PitchpulseError(
                "SASL needs all of --sasl-mechanism, --username and a password "
                "(PITCHPULSE_PASSWORD or --password-file)"
            )
        if self.sasl_mechanism and self.sasl_mechanism not in SASL_MECHANISMS:
            raise PitchpulseError(f"--sasl-mechanism must be one of {', '.join(SASL_MECHANISMS)}")
        if self.key_file and not self.cert_file:
            raise PitchpulseError("--key-file needs --cert-file")
        self.ssl_context()

    @property
    def addresses(self) -> list[str]:
        return [address.strip() for address in self.broker.split(",")]

    @property
    def group_id(self) -> str:
        return self.group or f"{self.prefix}.workers"

    def topic(self, name: str) -> str:
        return f"{self.prefix}.{name}"

    @property
    def frames_topic(self) -> str:
        return self.topic("frames")

    @property
    def rejects_topic(self) -> str:
        return self.topic("rejects")

    @property
    def checkpoints_topic(self) -> str:
        """Each group has its own, so that the two halves of a hot pair never load each other's state."""
        own = "" if self.group_id == f"{self.prefix}.workers" else f".{self.group_id}"
        return f"{self.prefix}.checkpoints{own}"

    @property
    def uses_tls(self) -> bool:
        login_needs_it = self.sasl_mechanism and not self.sasl_without_tls
        return bool(self.tls or self.ca_file or self.cert_file or login_needs_it)

    def ssl_context(self) -> SSLContext | None:
        """Always checks the broker's certificate and host name."""
        if not self.uses_tls:
            return None
        import ssl  # Here, because `--help` imports this module.

        try:
            context = ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise PitchpulseError(f"cannot read --ca-file {self.ca_file} as PEM: {error}") from None
        if self.cert_file:
            try:
                # With no password at all, OpenSSL would stop and ask for one on the terminal.
                context.load_cert_chain(self.cert_file, self.key_file, self.key_password or "")
            except OSError as error:
                raise PitchpulseError(
                    f"cannot read --cert-file {self.cert_file} and its key as PEM "
                    f"(an encrypted key needs PITCHPULSE_KEY_PASSWORD): {error}"
                ) from None
        return context

    def client_args(self) -> dict[str, Any]:
        """Keyword arguments for any client of kafka-python or aiokafka, which spell them alike."""
        transport = "SSL" if self.uses_tls else "PLAINTEXT"
        args: dict[str, Any] = {
            "bootstrap_servers": self.addresses,
            "security_protocol": f"SASL_{transport}" if self.sasl_mechanism else transport,
            "ssl_context": self.ssl_context(),
        }
        if self.sasl_mechanism:
            args["sasl_mechanism"] = self.sasl_mechanism
            args["sasl_plain_username"] = self.username
            args["sasl_plain_password"] = self.password
        return args

    def environment(self) -> dict[str, str]:
        """The variables that give a child command these settings, secrets included."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {
            f"PITCHPULSE_{name.upper()}": f"{value}" for name, value in values.items() if value is not None
        }
