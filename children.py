"""Child processes that never outlive their parent, and ports for them."""

import os
import random
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from .errors import PitchpulseError

# A parent that is killed outright cannot clean up, but its end of a pipe does close. This guard waits
# for that. Unlike Linux's parent-death signal, it works on every system and from any thread.
_GUARD = "import os, sys; sys.stdin.read(); os.kill(int(sys.argv[1]), 9)"
_PORTS = range(15_000, 32_000)


def free_port() -> int:
    """One that no other call has given, for a process that will bind it in a moment.

    The system's own choice could meanwhile go to any outgoing connection, so this picks from below that
    range.
    """
    for port in _untried_ports():
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise PitchpulseError("no free port was found on this machine")


@cache
def _untried_ports() -> Iterator[int]:
    return iter(random.SystemRandom().sample(_PORTS, len(_PORTS)))


def require_free_port(port: int) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise PitchpulseError(f"cannot listen on port {port}: {reason}. Choose another with --port") from None


class Child:
    """Runs `argv` with its output added to `log`.

    It has a session of its own, so Ctrl-C reaches only the parent, which stops its children in order.
    """

    def __init__(
        self,
        argv: Sequence[str | Path],
        log: Path,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ) -> None:
        self.log = log
        with log.open("ab") as output:
            self._log_start = output.tell()
            self._process = subprocess.Popen(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=env,
                cwd=cwd,
                start_new_session=True,
            )
        self.pid = self._process.pid
        self._guard = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _GUARD, str(self.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def output(self) -> str:
        return self.log.read_bytes()[self._log_start :].decode(errors="replace")

    def poll(self) -> int | None:
        """The exit status, or None while it runs."""
        return None if self._process.poll() is None else self.wait()

    def wait(self, timeout_s: float | None = None) -> int:
        status = self._process.wait(timeout_s)
        # The guard must go now: the system may give the child's id to another process.
        if self._guard.returncode is None:
            self._guard.kill()
            self._guard.communicate()
        return status

    def signal(self, number: int) -> None:
        self._process.send_signal(number)

    def stop(self, patience_s: float = 30) -> int:
        """Ask it to end, and kill it if it has not after `patience_s`."""
        self._process.terminate()
        try:
            return self.wait(patience_s)
        except subprocess.TimeoutExpired:
            return self.kill()

    def kill(self) -> int:
        self._process.kill()
        return self.wait()
