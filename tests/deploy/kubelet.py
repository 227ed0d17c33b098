"""Does with the rendered chart what a node would: volumes, environment, seccomp profiles and probes."""

import base64
import json
import re
import ssl
import urllib.request
from pathlib import Path

from chart import CHART, Rendered
from container import Container, Spec
from https_site import ADDRESS
from image import ENTRYPOINT
from support import INSTALLED, ROOT, Json, run

CLONE_NEW_ANYTHING = 0x7E020000


def runtime_default() -> Json:
    """Our profile without what a runtime's own denies to a container that has no capabilities."""
    profile: Json = json.loads((CHART / "files/seccomp.json").read_text())
    for rule in profile["syscalls"]:
        rule["names"] = [name for name in rule["names"] if name not in ("chroot", "unshare")]
        if rule["names"] == ["clone"]:
            rule["args"][0]["value"] = CLONE_NEW_ANYTHING
    return profile | {"syscalls": [rule for rule in profile["syscalls"] if rule["names"]], "defaultErrnoRet": 38}


class Kubelet:
    def __init__(self, chart: Rendered, disk: Path, others: dict[str, dict[str, str]]) -> None:
        """`others` has the data of the Secrets and ConfigMaps that the operator makes, by name."""
        self._disk = disk
        self._hosts = "127.0.0.1 localhost\n" + "".join(
            f"{ADDRESS} {s['metadata']['name']}\n" for s in chart.all("Service")
        )
        self._data = {(kind, name): data for name, data in others.items() for kind in ("configMap", "secret")}
        for found in chart.all("ConfigMap"):
            self._data["configMap", found["metadata"]["name"]] = found["data"]
        for found in chart.all("Secret"):
            decoded = {key: base64.b64decode(value).decode() for key, value in found["data"].items()}
            self._data["secret", found["metadata"]["name"]] = decoded

    def secret(self, name: str, key: str) -> str:
        return self._data["secret", name][key]

    def environment(self, container: Json, address: str) -> dict[str, str]:
        def value(variable: Json) -> str:
            source = variable.get("valueFrom", {})
            if "secretKeyRef" in source:
                return self.secret(**source["secretKeyRef"])
            return {"status.podIP": address}[source["fieldRef"]["fieldPath"]] if source else str(variable["value"])

        return {variable["name"]: value(variable) for variable in container.get("env", [])}

    def command(self, container: Json, address: str) -> list[str]:
        variables = self.environment(container, address)
        words = container.get("command", ENTRYPOINT) + container.get("args", [])
        return [re.sub(r"\$\((\w+)\)", lambda use: variables.get(use[1], use[0]), word) for word in words]

    def project(self, volume: Json, folder: Path, group: int) -> None:
        """Writes or updates a volume as kubelet does, by swapping one link."""
        projected = volume.get("projected", {"sources": [{"configMap": volume.get("configMap")}]})
        version = folder / f"..{len(list(folder.glob('..[0-9]*')))}"
        for source in projected["sources"]:
            ((kind, reference),) = source.items()
            data = self._data[kind, reference["name"]]
            for item in reference.get("items", [{"key": key, "path": key} for key in data]):
                file = version / item["path"]
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(data[item["key"]])
                file.chmod(projected.get("defaultMode", 0o644))
        run("chgrp", "--recursive", str(group), version)
        (folder / "..next").symlink_to(version.name)
        (folder / "..next").replace(folder / "..data")
        for entry in version.iterdir():
            if not (folder / entry.name).is_symlink():
                (folder / entry.name).symlink_to(f"..data/{entry.name}")

    def spec(self, pod: Json, container: Json, running: Container) -> Spec:
        security = pod["securityContext"] | container["securityContext"]
        assert security["readOnlyRootFilesystem"] and security["capabilities"] == {"drop": ["ALL"]}
        profile = security["seccompProfile"]
        seccomp = runtime_default()
        if profile["type"] == "Localhost":
            seccomp = json.loads((self._disk / "var/lib/kubelet/seccomp" / profile["localhostProfile"]).read_text())
        spec = Spec(self.command(container, running.address), security["runAsUser"], seccomp)
        spec.env = self.environment(container, running.address)
        (running.folder / "hosts").write_text(self._hosts)
        spec.read_only = {"/etc/hosts": running.folder / "hosts", "/etc/resolv.conf": Path("/dev/null")}
        for mount in container["volumeMounts"]:
            (volume,) = (volume for volume in pod["volumes"] if volume["name"] == mount["name"])
            if "emptyDir" in volume:
                spec.writable[mount["mountPath"]] = None
            elif "hostPath" in volume:
                folder = spec.writable[mount["mountPath"]] = self._disk / volume["hostPath"]["path"].lstrip("/")
                folder.mkdir(parents=True, exist_ok=True)
            else:
                spec.read_only[mount["mountPath"]] = running.folder / volume["name"]
                self.project(volume, running.folder / volume["name"], security.get("fsGroup", 0))
        return spec


def probe(container: Json, kind: str, address: str) -> None:
    """Fails as the probe would."""
    settings = container[kind]
    if grpc := settings.get("grpc"):
        client = [INSTALLED / "envs/default/bin/grpcurl", "-plaintext", "-import-path", ROOT / "proto"]
        call = ["-proto", "grpc/health/v1/health.proto", "-d", json.dumps({"service": grpc["service"]})]
        reply = run(*map(str, client), *call, f"{address}:{grpc['port']}", "grpc.health.v1.Health/Check")
        assert json.loads(reply)["status"] == "SERVING", reply
        return
    get = settings["httpGet"]
    (port,) = (port["containerPort"] for port in container["ports"] if port["name"] == get["port"])
    # kubelet does not check the certificate, and shows none.
    unchecked = ssl.create_default_context()
    unchecked.check_hostname, unchecked.verify_mode = False, ssl.CERT_NONE
    urllib.request.urlopen(
        f"{get['scheme'].lower()}://{address}:{port}{get['path']}", context=unchecked, timeout=5
    ).close()
