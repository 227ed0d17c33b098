"""Runs the Dockerfile's steps in a debootstrap root. Needs root and a mount namespace of its own."""

import hashlib
import json
import re
import shutil
import subprocess

from support import INSTALLED, ROOT, run

SUITE = "bookworm"
BASE = INSTALLED / "debootstrap" / SUITE
IMAGE = INSTALLED / "debootstrap/image"
DOCKERFILE = (ROOT / "deploy/Dockerfile").read_text()
STEPS: list[tuple[str, str]] = re.findall(r"^([A-Z]+) (.*)", DOCKERFILE.replace("\\\n", ""), re.MULTILINE)
SETTINGS = dict(STEPS)
ENTRYPOINT: list[str] = json.loads(SETTINGS["ENTRYPOINT"])
ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin"} | dict(value.split("=", 1) for step, value in STEPS if step == "ENV")


def copy_base() -> None:
    # debootstrap removes its own folder when it has finished.
    if not BASE.exists() or (BASE / "debootstrap").exists():
        shutil.rmtree(BASE, ignore_errors=True)
        BASE.mkdir(parents=True)
        run("debootstrap", "--variant=minbase", SUITE, BASE, timeout=1800)
    shutil.rmtree(IMAGE, ignore_errors=True)
    run("cp", "--archive", BASE, IMAGE)
    shutil.copy("/etc/resolv.conf", IMAGE / "etc")
    # As in Debian's slim image: security updates, where the current Chromium is, and no documentation.
    sources = IMAGE / "etc/apt/sources.list"
    mirror = sources.read_text().split()[1]
    sources.write_text(f"deb {mirror} {SUITE} main\ndeb {mirror}-security {SUITE}-security main\n")
    left_out = "".join(f"path-exclude=/usr/share/{name}/*\n" for name in ("doc", "info", "locale", "man"))
    (IMAGE / "etc/dpkg/dpkg.cfg.d/slim").write_text(f"force-unsafe-io\n{left_out}")


def run_step(script: str) -> None:
    mount = re.match(r"--mount=type=bind,target=/(\S+)", script)
    assert mount, "only a step that mounts the build context is understood"
    run("mount", "--bind", "--read-only", ROOT / "dist", IMAGE / mount[1])
    run("mount", "--types=proc", "proc", IMAGE / "proc")
    try:
        subprocess.run(["chroot", IMAGE, "sh", "-c", script[mount.end() :]], env=ENVIRONMENT, check=True)
    finally:
        run("umount", IMAGE / mount[1], IMAGE / "proc")


def build() -> None:
    stamp = IMAGE.with_suffix(".built")
    inputs = hashlib.sha256(DOCKERFILE.encode() + (ROOT / "dist/SHA256SUMS").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == inputs:
        return
    stamp.unlink(missing_ok=True)
    for step, value in STEPS:
        if (step, value) == ("FROM", "debian:12-slim"):
            copy_base()
        elif step == "RUN":
            run_step(value)
        else:
            assert step in {"ARG", "CMD", "ENTRYPOINT", "ENV", "EXPOSE", "USER"}, f"{step} {value} is not understood"
    stamp.write_text(inputs)


if __name__ == "__main__":
    build()
    print("The image's files take", run("du", "--summarize", "--human-readable", IMAGE).split()[0])
