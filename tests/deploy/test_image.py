"""The real binary and Chromium, in the image's root, as the chart and the Compose file would run them."""

import json
import os
import signal
import subprocess
import tempfile
import unittest
import urllib.request
from functools import partial
from pathlib import Path

from chart import CHART, Rendered
from container import Container, Spec, make_network
from https_site import ADDRESS, HttpsSite
from image import ENTRYPOINT, IMAGE, SETTINGS
from kubelet import Kubelet, probe, runtime_default
from support import INSTALLED, ROOT, CommandFailed, Json, eventually, run, stop

CLIENT = IMAGE / "usr/lib/browserd/bin/browserd"
USER = int(SETTINGS["USER"].split(":")[0])
PROFILE = json.loads((CHART / "files/seccomp.json").read_text())
SERVICE_NAME = "browserd.agents.svc"
TEXT = "Grüße over https:"


def setUpModule() -> None:
    make_network()


def namespace_of(process: Path, kind: str) -> str:
    return os.readlink(process / "ns" / kind)


def status_of(process: Path) -> dict[str, str]:
    lines = (process / "status").read_text().splitlines()
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


class ImageTest(unittest.TestCase):
    def setUp(self) -> None:
        self.site = HttpsSite(SERVICE_NAME)
        self.addCleanup(self.site.close)
        self.disk = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.files = {name: (self.site.folder / name).read_text() for name in ("ca.crt", "tls.crt", "tls.key")}

    def start(self, spec: Spec) -> Container:
        running = Container()
        running.start(spec)
        self.addCleanup(running.close)
        return running

    def start_pod(self, pod: Json, container: Json) -> Container:
        running = Container()
        running.start(self.kubelet.spec(pod, container, running))
        self.addCleanup(running.close)
        return running

    def install(self, values: Json) -> list[Container]:
        """The chart, with just enough set for its pages to reach the site."""
        self.values = {"config": {"allowPrivateHosts": [ADDRESS]}, "pageCaConfigMap": "ours"} | values
        chart = Rendered(self.values)
        self.kubelet = Kubelet(chart, self.disk, {"ours": self.files})
        self.key = self.kubelet.secret("browserd", "agent-default")
        for installer in chart.all("DaemonSet"):
            pod = installer["spec"]["template"]["spec"]
            copying = self.start_pod(pod, pod["initContainers"][0])
            self.assertEqual(copying.wait(), 0, copying.log())
        command = self.kubelet.command(chart.pod("StatefulSet")["spec"]["containers"][0], ADDRESS)
        command[command.index("/data")] = str(self.disk)
        self.addCleanup(stop, subprocess.Popen(command, stdout=subprocess.DEVNULL))
        eventually(lambda: run("valkey-cli", "-h", ADDRESS, "ping"))
        self.pod = chart.pod()["spec"]
        return [
            self.start_pod(self.pod, self.pod["containers"][0])
            for _ in range(chart.one("Deployment")["spec"]["replicas"])
        ]

    def await_probes(self, pod: Container, *kinds: str) -> None:
        try:
            for kind in kinds or ("startupProbe", "livenessProbe", "readinessProbe"):
                eventually(partial(probe, self.pod["containers"][0], kind, pod.address), 40)
        except (AssertionError, OSError) as failure:
            raise AssertionError(pod.log()) from failure

    def call(self, pod: Container, *arguments: str, key: str | None = None, stdin: str = "") -> str:
        variables = {"BROWSERD_SERVER": f"{pod.address}:7300", "BROWSERD_API_KEY": self.key if key is None else key}
        return run(CLIENT, *arguments, env=variables, input=stdin, cwd=self.disk)

    def commands(self, pod: Container, *commands: Json) -> list[Json]:
        lines = "".join(json.dumps({"sessionKey": "s", **command}) + "\n" for command in commands)
        return [json.loads(line) for line in self.call(pod, "command", stdin=lines).splitlines()]

    def assert_sandboxed(self, pod: Container) -> None:
        server = Path(f"/proc/{pod.pid}")
        self.assertEqual((status_of(server)["Uid"].split()[0], int(status_of(server)["CapBnd"], 16)), (str(USER), 0))
        family = [pod.pid]
        for pid in family:
            family += map(int, subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout.split())
        processes = [Path(f"/proc/{pid}") for pid in family]
        # The oldest, which is not one that is still starting.
        renderer = min(
            (p for p in processes if b"--type=renderer" in (p / "cmdline").read_bytes()), key=lambda p: int(p.name)
        )
        for kind in ("user", "pid", "net"):
            self.assertNotEqual(namespace_of(renderer, kind), namespace_of(server, kind), kind)
        self.assertGreater(int(status_of(renderer)["Seccomp_filters"]), int(status_of(server)["Seccomp_filters"]))
        # Its root is a folder in /proc of a process that has ended.
        self.assertIn("/fdinfo", os.readlink(renderer / "root"))

    def test_the_default_chart_serves_pages_in_chromiums_sandbox(self) -> None:
        (pod,) = self.install({"replicas": 1})
        self.await_probes(pod)
        self.commands(
            pod,
            {"navigate": {"url": self.site.url}},
            {"screenshot": {"path": "page.png"}},
            {"pdf": {"path": "page.pdf"}},
            {"download": {"selector": "a", "path": "file"}},
        )
        self.assert_sandboxed(pod)
        for name, start in {"page.png": b"\x89PNG", "page.pdf": b"%PDF", "file": b"<!doctype"}.items():
            self.assertTrue((self.disk / name).read_bytes().startswith(start), name)
        self.assertIn(TEXT, self.call(pod, "read", self.site.url))
        with self.assertRaisesRegex(CommandFailed, "key"):
            self.call(pod, "read", self.site.url, key="")
        with urllib.request.urlopen(f"http://{pod.address}:7301/metrics") as metrics:
            self.assertRegex(metrics.read().decode(), r"(?m)^browserd_session_load 0\.")
        self.commands(pod, {"close": {}})
        pod.signal(signal.SIGTERM)
        self.assertEqual(pod.wait(), 0, pod.log())

    def test_a_session_goes_on_through_the_other_replica(self) -> None:
        first, second = self.install({})
        self.await_probes(first)
        self.await_probes(second)
        self.commands(first, {"navigate": {"url": self.site.url}}, {"fill": {"selector": "#name", "text": "Zoë"}})
        (reply,) = self.commands(second, {"get": {"what": "value", "selector": "#name"}})
        self.assertIn("Zoë", reply["get"].values())

    def test_a_running_pod_takes_in_a_new_agent(self) -> None:
        (pod,) = self.install({"replicas": 1})
        self.await_probes(pod)
        upgraded = Rendered(self.values | {"agents": [{"name": "second", "browser": True}]})
        kubelet = Kubelet(upgraded, self.disk, {"ours": self.files})
        kubelet.project(self.pod["volumes"][0], pod.folder / "config", USER)
        key = kubelet.secret("browserd", "agent-second")
        eventually(lambda: self.assertIn(TEXT, self.call(pod, "read", self.site.url, key=key)), 30)

    def test_replicas_with_mutual_tls_pass_their_probes_and_reach_each_other(self) -> None:
        pods = self.install({"tls": {"secretName": "ours", "mutual": True}})
        client = [str(INSTALLED / "envs/default/bin/grpcurl"), "-cacert=ca.crt", "-cert=tls.crt", "-key=tls.key"]
        client += [f"-servername={SERVICE_NAME}", f"-H=authorization: Bearer {self.key}", "-d"]
        commands: list[Json] = [{"navigate": {"url": self.site.url}}, {"snapshot": {}}]
        for pod, command in zip(pods, commands, strict=True):
            self.await_probes(pod)
            request = json.dumps({"sessionKey": "s", **command})
            reply = run(*client, request, f"{pod.address}:7300", "browserd.v1.Browser/Command", cwd=self.site.folder)
        self.assertIn(TEXT, reply)

    def test_without_the_profile_a_pod_is_never_ready_and_says_why(self) -> None:
        (self.disk / "var/lib/kubelet/seccomp").mkdir(parents=True)
        (self.disk / "var/lib/kubelet/seccomp/default.json").write_text(json.dumps(runtime_default()))
        (pod,) = self.install({"replicas": 1, "sandbox": {"existingProfile": "default.json"}})
        self.await_probes(pod, "livenessProbe")
        eventually(lambda: self.assertIn("sandbox cannot start", pod.log()), 30)
        with self.assertRaisesRegex(AssertionError, "NOT_SERVING"):
            probe(self.pod["containers"][0], "readinessProbe", pod.address)

    def test_with_no_sandbox_the_runtimes_profile_is_enough(self) -> None:
        (pod,) = self.install({"replicas": 1, "sandbox": {"mode": "none"}})
        self.await_probes(pod)
        self.assertIn(TEXT, self.call(pod, "read", self.site.url))

    def test_the_profile_allows_a_user_namespace_but_no_mounts(self) -> None:
        self.assertEqual(self.start(Spec(["unshare", "--user", "true"], USER, PROFILE)).wait(), 0)
        self.assertEqual(self.start(Spec(["unshare", "--user", "--mount", "true"], USER, PROFILE)).wait(), 1)

    def test_the_deb_reads_an_https_page_where_there_is_no_checkout(self) -> None:
        self.site.folder.chmod(0o755)
        config = {"allowPrivateHosts": [ADDRESS], "pageCaFile": "/mnt/ca.crt", "browser": {"locale": "de-DE"}}
        (self.site.folder / "config.json").write_text(json.dumps(config))
        spec = Spec([*ENTRYPOINT, "read", self.site.url, "--config=/mnt/config.json"], USER, PROFILE)
        spec.read_only = {"/mnt": self.site.folder}
        spec.writable = {"/tmp": None, "/dev/shm": None, "/var/lib/browserd": None}
        reading = self.start(spec)
        self.assertEqual(reading.wait(), 0, reading.log())
        self.assertIn(f"{TEXT} 1.234,5", reading.log())
        self.assertTrue((IMAGE / "usr/share/browserd/proto/browserd/v1/browser.proto").is_file())

    def test_the_compose_file_serves_with_its_key(self) -> None:
        self.key = os.urandom(16).hex()
        compose = ("docker-compose", "--file", str(ROOT / "deploy/compose.yaml"), "config", "--format=json")
        with self.assertRaisesRegex(CommandFailed, "BROWSERD_API_KEY"):
            run(*compose, env={"PATH": os.environ["PATH"]})
        described = run(*compose, env={"PATH": os.environ["PATH"], "BROWSERD_API_KEY": self.key})
        service = json.loads(described)["services"]["browserd"]
        profile = ROOT / "deploy" / service["security_opt"][-1].removeprefix("seccomp=")
        spec = Spec(ENTRYPOINT + service["command"], USER, json.loads(profile.read_text()))
        spec.env = {name: value for name, value in service["environment"].items() if value}
        settings, data = service["volumes"]
        spec.read_only = {settings["target"]: Path(settings["source"])}
        spec.writable = dict.fromkeys([*service["tmpfs"], "/dev/shm", data["target"]])
        server = self.start(spec)
        eventually(lambda: self.commands(server, {"sessionOpen": {}}), 40)
        self.assert_sandboxed(server)
