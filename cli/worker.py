"""`pitchpulse worker`."""

import gc
from typing import Annotated, Any

import typer

from ..stream.kafka.settings import KafkaSettings
from ..stream.worker.options import DEFAULT_METRICS_PORT, WorkerOptions
from .kafka_options import kafka_options

app = typer.Typer()


def _option(name: str, text: str, **more: Any) -> Any:
    return typer.Option(f"--{name}", help=text, envvar=f"PITCHPULSE_{name.upper().replace('-', '_')}", **more)


@app.command()
@kafka_options
def worker(
    settings: KafkaSettings,
    model: Annotated[str, _option("model", "default, paper or an .onnx file.")] = WorkerOptions.model,
    shot_cells: Annotated[
        int, _option("shot-cells", "Cells in the goal mouth of a shot.")
    ] = WorkerOptions.shot_cells,
    players_hz: Annotated[
        float, _option("players-hz", "Readings of the players each second. 0 turns them off.")
    ] = WorkerOptions.players_hz,
    pass_model: Annotated[
        str, _option("pass-model", "default, or an .onnx file of `passes train`.")
    ] = WorkerOptions.pass_model,
    metrics_host: Annotated[
        str, _option("metrics-host", "Where /metrics, /healthz and /readyz listen.")
    ] = WorkerOptions.metrics_host,
    metrics_port: Annotated[
        int | None,
        _option(
            "metrics-port",
            "0 is any.",
            min=0,
            max=65_535,
            show_default=f"{DEFAULT_METRICS_PORT} or next free",
        ),
    ] = None,
    skip_backlog: Annotated[
        bool, _option("skip-backlog", "A new group starts at the newest frame, not the oldest.")
    ] = False,
    session_timeout_s: Annotated[
        float, _option("session-timeout", "Seconds until a silent worker is replaced.", min=1, max=300)
    ] = WorkerOptions.session_timeout_s,
    checkpoint_s: Annotated[
        float, _option("checkpoint-interval", "Seconds between a partition's checkpoints.", min=0.1, max=3600)
    ] = WorkerOptions.checkpoint_s,
    silence_s: Annotated[
        float, _option("silence-timeout", "Seconds without a frame until a match is closed.", min=1)
    ] = WorkerOptions.silence_s,
    stuck_s: Annotated[
        float, _option("stuck-timeout", "Seconds without progress until /healthz fails.", min=1, max=3600)
    ] = WorkerOptions.stuck_s,
    max_matches: Annotated[
        int, _option("max-matches", "The most matches on one partition. More are rejected.", min=1)
    ] = WorkerOptions.max_matches,
) -> None:
    """Value the frames topic. Workers of one group share the matches, and take over from one another."""
    gc.disable()  # Imports leave little garbage, and looking for it is a fifth of the start-up.
    from ..stream.worker.process import run_worker

    gc.freeze()
    gc.enable()
    options = WorkerOptions(
        model=model,
        shot_cells=shot_cells,
        players_hz=players_hz,
        pass_model=pass_model,
        metrics_host=metrics_host,
        metrics_port=metrics_port,
        skip_backlog=skip_backlog,
        session_timeout_s=session_timeout_s,
        checkpoint_s=checkpoint_s,
        silence_s=silence_s,
        stuck_s=stuck_s,
        max_matches=max_matches,
    )
    run_worker(settings, options, lambda summary: print(f"ready: {summary}", flush=True))
