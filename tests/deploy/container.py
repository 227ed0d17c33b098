"""Runs a container on the image's root with crun, in this namespace's own little network."""

import json
import os
import signal
import subprocess
import tempfile
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from https_site import ADDRESS
from image import ENVIRONMENT, IMAGE
from support import Json, eventually, run

HOST_NUMBERS = count(10)
# A hook, which gets the container's state as JSON. $0 is the address.
JOIN_NETWORK = r"""
pid=$(grep -oP '"pid": *\K[0-9]+')
ip link set eth0 netns "$pid"
nsenter --net --target "$pid" sh -ec "ip link set lo up; ip address add $0/24 dev eth0; ip link set eth0 up"
"""


def make_network() -> None:
    assert not run("ip", "link", "show", "up"), "run this through tools/check-deploy"
    run("ip", "link", "set", "lo", "up")
    run("ip", "link", "add", "pods", "up", "type", "bridge")
    run("ip", "address", "add", f"{ADDRESS}/24", "dev", "pods")
    # The containers get no cgroups, but crun looks at the machine's and refuses some layouts.
    run("mount", "--types=tmpfs", "none", "/sys/fs/cgroup")


@dataclass
class Spec:
    """Always with a read-only root, no capabilities and no new privileges."""

    args: list[str]
    user: int
    seccomp: Json
    env: dict[str, str] = field(default_factory=dict)
    # Folders of this machine by their place in the container. None is an empty one in memory.
    writable: dict[str, Path | None] = field(default_factory=dict)
    read_only: dict[str, Path] = field(default_factory=dict)


def oci_config(spec: Spec) -> Json:
    mounts: list[Json] = [{"destination": "/proc", "type": "proc"}, {"destination": "/dev", "type": "tmpfs"}]
    for mode, folders in (("rw", spec.writable), ("ro", spec.read_only)):
        for place, source in folders.items():
            bound = {"type": "bind", "source": str(source), "options": ["bind", mode]}
            mounts.append({"destination": place, **(bound if source else {"type": "tmpfs", "options": ["noexec"]})})
    mounts.append({"destination": "/sys", "type": "sysfs", "options": ["ro"]})
    return {
        "ociVersion": "1.0.2",
        "root": {"path": str(IMAGE), "readonly": True},
        "mounts": [{"source": "none", **mount} for mount in mounts],
        "process": {
            "args": spec.args,
            "env": [f"{name}={value}" for name, value in (ENVIRONMENT | spec.env).items()],
            "cwd": "/",
            "user": {"uid": spec.user, "gid": spec.user},
            "capabilities": {"bounding": []},
            "noNewPrivileges": True,
        },
        "linux": {
            "namespaces": [{"type": kind} for kind in ("pid", "network", "ipc", "uts", "mount")],
            "maskedPaths": ["/proc/kcore", "/proc/keys", "/proc/timer_list", "/sys/firmware"],
            "readonlyPaths": ["/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys"],
            "seccomp": spec.seccomp,
        },
    }


class Container:
    def __init__(self) -> None:
        number = next(HOST_NUMBERS)
        self.address = f"{ADDRESS.rpartition('.')[0]}.{number}"
        self._name = f"pod{number}"
        self._scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self._scratch.name)
        self._crun = ["crun", f"--root={self.folder}/state", "--cgroup-manager=disabled"]

    def start(self, spec: Spec) -> None:
        # Its network has to be there before its program starts.
        run("ip", "link", "add", self._name, "up", "master", "pods", "type", "veth", "peer", "name", "eth0")
        script = ["sh", "-ec", JOIN_NETWORK, self.address]
        hooks = {"createRuntime": [{"path": "/bin/sh", "args": script, "env": [f"PATH={os.environ['PATH']}"]}]}
        (self.folder / "config.json").write_text(json.dumps(oci_config(spec) | {"hooks": hooks}))
        with (self.folder / "log").open("w") as log:
            command = [*self._crun, "run", "--pid-file=pid", self._name]
            self._process = subprocess.Popen(command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        eventually(lambda: self._process.poll() is not None or self.pid)

    @property
    def pid(self) -> int:
        return int((self.folder / "pid").read_text())

    def log(self) -> str:
        return (self.folder / "log").read_text()

    def signal(self, number: signal.Signals) -> None:
        run(*self._crun, "kill", self._name, number.name)

    def wait(self) -> int:
        return self._process.wait(timeout=90)

    def close(self) -> None:
        if self._process.poll() is None:
            self.signal(signal.SIGKILL)
            self.wait()
        self._scratch.cleanup()
