"""`pitchpulse ingest`."""

import gc
import logging
import math
import os
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from ..errors import PitchpulseError
from ..stream.kafka.settings import KafkaSettings
from .kafka_options import kafka_options
from .options import HoldMb, MatchId, MetricsHost, MetricsPort, PitchSize, pitch_size
from .stopping import StopRequest

app = typer.Typer()
log = logging.getLogger(__name__)

PROVIDER_HELP = "cdf, epts, pff, secondspectrum, skillcorner, statsperform or tracab."
SOURCE_HELP = (
    "tcp://HOST:PORT, udp://HOST:PORT, ws://..., wss://..., a growing file, or - for standard input."
)
META_HELP = "The provider's metadata, read again whenever it changes. Repeat it for a second file."
_TELL_EVERY_S = 10


@app.command()
@kafka_options
def ingest(
    settings: KafkaSettings,
    provider: Annotated[str, typer.Argument(help=PROVIDER_HELP)],
    source: Annotated[str, typer.Argument(help=SOURCE_HELP, envvar="PITCHPULSE_SOURCE")],
    meta: Annotated[list[Path] | None, typer.Option(metavar="FILE", help=META_HELP)] = None,
    match_id: MatchId = None,
    pitch: PitchSize = None,
    header: Annotated[
        list[str] | None,
        typer.Option(metavar="'NAME: VALUE'", help="For a WebSocket. Or set PITCHPULSE_SOURCE_HEADER."),
    ] = None,
    login: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", envvar="PITCHPULSE_SOURCE_LOGIN", help="A message to open each connection."
        ),
    ] = None,
    source_ca: Annotated[
        Path | None, typer.Option(metavar="FILE", exists=True, help="The authority of a wss:// certificate.")
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also add all that is sent to this match file.")
    ] = None,
    hold_mb: HoldMb = 256,
    metrics_port: MetricsPort = None,
    host: MetricsHost = "127.0.0.1",
) -> None:
    """Put a provider's live feed on air: read its lines as they come, and send them to Kafka as frames."""
    from ..stream.ingest.match import LiveMatch
    from ..stream.ingest.metrics import IngestMetrics
    from ..stream.ingest.pump import Pump
    from ..stream.ingest.recorder import Recorder
    from ..stream.ingest.sources import Login, source_of
    from ..stream.replay.metrics import serve_metrics
    from ..stream.replay.sender import FrameSender
    from ..tracking.providers import identify
    from ..tracking.sightings import Omissions

    delivery = identify(provider, meta or [], pitch_size(pitch), live=True)
    headers = [os.environ.get("PITCHPULSE_SOURCE_HEADER", ""), *(header or [])]
    reading = source_of(source, Login.of(headers, login or None, source_ca))
    if record and record.resolve() in {path.resolve() for path in (*delivery.paths, Path(source))}:
        raise PitchpulseError(f"cannot record to {record}: it is one of the inputs")
    left_out = Omissions(log.warning, again_after_s=_TELL_EVERY_S)
    match = LiveMatch(delivery, match_id, left_out)
    if not (match_id or match.described_id) and delivery.provider != "cdf":
        log.warning("the metadata has no match id: give --match-id, or a restart will begin a new match")

    stopped, began_s = StopRequest(), time.monotonic()
    with ExitStack() as stack:
        recorder = stack.enter_context(closing(Recorder(record))) if record else None
        sender = FrameSender(settings, patience_s=math.inf, hold_bytes=hold_mb * 10**6, stopped=stopped)
        assert delivery.layout.decoder
        pump = Pump(reading, delivery.layout.decoder, match, left_out, stack.enter_context(sender), recorder)
        if metrics_port:
            serve_metrics(IngestMetrics(pump), host, metrics_port)
        gc.freeze()  # A full collection would hold up a frame for many milliseconds.
        pump.run(stopped)
    sent, took_s = sender.frames - sender.dropped, time.monotonic() - began_s
    print(f"sent {sent:,} frames to {settings.frames_topic} in {took_s:.1f} s", *left_out.summary(), sep="\n")
    if sender.dropped:
        raise PitchpulseError(f"{sender.dropped:,} frames were dropped in an outage: raise --hold-mb")
    if recorder and recorder.lost:
        raise PitchpulseError(f"{recorder.lost:,} messages are missing from {record}")
    if reading.ends and not (sent or stopped()):
        raise PitchpulseError(f"standard input had no usable {delivery.provider} frame")
