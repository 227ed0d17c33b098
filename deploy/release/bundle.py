"""Copies the binary, its conda libraries and their licences into a folder that works wherever it is put.

Usage: bundle.py BINARY CONDA_PREFIX FOLDER, with patchelf and strip on PATH.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

# These are compiled into the binary, so no library file leads to them.
HEADER_ONLY = {"cli11", "libboost-headers", "nlohmann_json"}
# SQLite's, which has no licence to carry.
PUBLIC_DOMAIN = "blessing"
INSTALLED_AT = b"/usr/lib/browserd"


def libraries_of(binary: Path, prefix: Path) -> dict[str, Path]:
    """The files under `prefix` that the binary loads, by the names that it asks for."""
    listed = subprocess.check_output(["ldd", binary], text=True, env={"PATH": os.environ["PATH"]})
    if "not found" in listed:
        sys.exit(f"some libraries of {binary} are missing:\n{listed}")
    found = {name: Path(path).resolve() for name, path in re.findall(r"^\t(\S+) => (.+) \(0x", listed, re.MULTILINE)}
    return {name: path for name, path in found.items() if path.is_relative_to(prefix)}


def relocate(source: Path, target: Path, prefix: Path, search_path: str) -> None:
    # OpenSSL would load its settings and modules from the build folder, which on another machine could be anyone's.
    # Padding with slashes keeps every offset in the file.
    built_at = os.fsencode(prefix)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(source.read_bytes().replace(built_at, INSTALLED_AT.ljust(len(built_at), b"/")))
    target.chmod(0o755)
    subprocess.run(["strip", "--strip-debug", target], check=True)
    # An RPATH, unlike a RUNPATH, wins over LD_LIBRARY_PATH, where another program's libstdc++ or OpenSSL may be.
    subprocess.run(["patchelf", "--force-rpath", "--set-rpath", search_path, target], check=True)


def packages_of(libraries: set[Path], prefix: Path) -> list[dict[str, Any]]:
    files = {str(library.relative_to(prefix)) for library in libraries}
    installed = [json.loads(record.read_bytes()) for record in sorted(prefix.glob("conda-meta/*.json"))]
    return [package for package in installed if package["name"] in HEADER_ONLY or files & set(package["files"])]


def copy_licences(packages: list[dict[str, Any]], prefix: Path, folder: Path) -> None:
    rows = ["These are conda-forge's builds, whose recipes name their sources.\n"]
    for package in packages:
        name = package["name"]
        rows.append(f"{name} {package['version']} ({package['build']}): {package['license']}")
        if package["license"] == PUBLIC_DOMAIN:
            continue
        unpacked = Path(package["extracted_package_dir"])
        if not unpacked.is_dir():
            sys.exit(f"the licence of {name} has left pixi's cache: delete {prefix.parent.parent} and run this again")
        (folder / name).mkdir(parents=True)
        if (unpacked / "info/licenses").is_dir():
            shutil.copytree(unpacked / "info/licenses", folder / name, dirs_exist_ok=True)
        for file in package["files"]:
            if file.startswith("share/licenses/"):
                shutil.copy(prefix / file, folder / name)
        if not any((folder / name).iterdir()):
            sys.exit(f"{name} comes with no licence text")
    (folder / "INDEX").write_text("\n".join(rows) + "\n")


def main(binary: Path, prefix: Path, folder: Path) -> None:
    libraries = libraries_of(binary, prefix)
    relocate(binary, folder / "bin/browserd", prefix, "$ORIGIN/../lib")
    for name, path in libraries.items():
        relocate(path, folder / "lib" / name, prefix, "$ORIGIN")
    copy_licences(packages_of(set(libraries.values()), prefix), prefix, folder / "licenses")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
