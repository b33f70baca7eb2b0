"""What can be set on a worker, beside where Kafka is."""

from dataclasses import dataclass

from ...schema.readings import READINGS_HZ

DEFAULT_METRICS_PORT = 9464


@dataclass(frozen=True, kw_only=True)
class WorkerOptions:
    model: str = "default"
    shot_cells: int = 56
    players_hz: float = READINGS_HZ
    pass_model: str = "default"
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = None
    """None: the first free one from `DEFAULT_METRICS_PORT` up. 0: any."""
    skip_backlog: bool = False
    """Where the group has never been, start at the end of the frames topic instead of its beginning."""
    session_timeout_s: float = 6
    checkpoint_s: float = 2
    silence_s: float = 3600
    """Longer than any half time."""
    stuck_s: float = 30
    """With no progress for this long /healthz fails. After twice as long, with Kafka up, the worker exits."""
    max_matches: int = 2000
    """For each partition. It bounds memory and the size of a checkpoint."""
