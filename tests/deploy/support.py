"""What the deployment checks share."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
INSTALLED = (ROOT / "tools/toolchain/.pixi").resolve()

Json = dict[str, Any]


class CommandFailed(AssertionError):
    pass


def run(
    *command: str | Path,
    input: str = "",
    cwd: Path | None = None,
    env: dict[str, str] | None = None,
    timeout: int = 120,
) -> str:
    """The command's output. Raises CommandFailed with all that it said if it fails."""
    done = subprocess.run(command, capture_output=True, text=True, input=input, cwd=cwd, env=env, timeout=timeout)
    if done.returncode != 0:
        raise CommandFailed(f"{command[0]} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def eventually(attempt: Callable[[], object], seconds: float = 90) -> None:
    """Repeats `attempt` until it stops failing. The limit only bounds a failing check."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            attempt()
            return
        except (AssertionError, OSError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def stop(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()
