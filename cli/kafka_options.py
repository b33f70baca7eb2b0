"""The options that every Kafka command shares."""

import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import PitchpulseError
from ..stream.kafka.settings import SASL_MECHANISMS, KafkaSettings
from .logs import LogLevel, set_up_logs

_KAFKA, _SECURITY, _TOPICS, _LOGS = "Kafka", "Kafka security", "New topics", "Logs"


def _option(
    name: str, kind: Any, panel: str, text: str, default: Any = None, **more: Any
) -> inspect.Parameter:
    flag = f"--{name.replace('_', '-')}"
    option = typer.Option(flag, help=text, envvar=f"PITCHPULSE_{name.upper()}", rich_help_panel=panel, **more)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=getattr(KafkaSettings, name, default),
        annotation=Annotated[kind, option],
    )


_OPTIONS = [
    _option("broker", str, _KAFKA, "Where Kafka is. Put commas between several.", metavar="HOST:PORT"),
    _option("prefix", str, _KAFKA, "The start of each topic's name. Change it to stay off air."),
    _option("group", str | None, _KAFKA, "The workers' consumer group.", show_default="PREFIX.workers"),
    _option("tls", bool, _SECURITY, "Use TLS. A certificate or SASL implies it."),
    _option("ca_file", Path | None, _SECURITY, "Trust this authority (PEM) in place of the system's."),
    _option("cert_file", Path | None, _SECURITY, "A client certificate (PEM)."),
    _option("key_file", Path | None, _SECURITY, "Its key. If encrypted, set PITCHPULSE_KEY_PASSWORD."),
    _option("sasl_mechanism", str | None, _SECURITY, f"{', '.join(SASL_MECHANISMS)}."),
    _option("username", str | None, _SECURITY, "The SASL user."),
    _option("password_file", Path | None, _SECURITY, "Holds the SASL password. Or set PITCHPULSE_PASSWORD."),
    _option("sasl_without_tls", bool, _SECURITY, "Log in over an unencrypted connection."),
    _option("partitions", int, _TOPICS, "The most workers that can share the load."),
    _option("replication", int | None, _TOPICS, "Copies of each message.", show_default="3, if it can be"),
    _option("retention_hours", float, _TOPICS, "How long Kafka keeps frames and outputs."),
    _option("log_level", LogLevel, _LOGS, "The least that is logged.", LogLevel.info),
    _option("log_json", bool, _LOGS, "Log one JSON object a line.", False),
]


def kafka_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `settings: KafkaSettings` parameter with the shared options, and set up logs."""

    @functools.wraps(command)
    def with_settings(**given: Any) -> None:
        shared = {option.name: given.pop(option.name) for option in _OPTIONS}
        set_up_logs(shared.pop("log_level"), shared.pop("log_json"))
        # Passwords have no option, as every user of a machine can read a command line.
        password = _password(shared.pop("password_file"))
        key_password = os.environ.get("PITCHPULSE_KEY_PASSWORD")
        command(settings=KafkaSettings(**shared, password=password, key_password=key_password), **given)

    own = inspect.signature(command, eval_str=True).parameters
    parameters = [parameter for name, parameter in own.items() if name != "settings"] + _OPTIONS
    with_settings.__signature__ = inspect.Signature(parameters)  # pyright: ignore[reportAttributeAccessIssue]
    with_settings.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_settings


def _password(file: Path | None) -> str | None:
    if file is None:
        return os.environ.get("PITCHPULSE_PASSWORD")
    try:
        return file.read_text(encoding="utf-8-sig").rstrip("\n")
    except UnicodeDecodeError:
        raise PitchpulseError(f"--password-file {file} is not UTF-8 text") from None
