"""What can be told from the rendered chart alone."""

import json
import re
import unittest

from chart import CHART, VARIANTS, Rendered, helm
from support import ROOT, CommandFailed, Json


def fields_of(message: str) -> set[str]:
    """The JSON names of a message in config.proto."""
    body = (ROOT / "proto/browserd/v1/config.proto").read_text().split(f"\nmessage {message} {{")[1].split("\n}")[0]
    return {re.sub("_(.)", lambda part: part[1].upper(), name) for name in re.findall(r"(\w+) = \d+[; ]", body)}


class ChartTest(unittest.TestCase):
    def test_helm_finds_no_fault(self) -> None:
        for name, values in VARIANTS.items():
            with self.subTest(name):
                helm("lint", "--strict", values=values)

    def test_the_chart_has_the_binarys_version(self) -> None:
        (version,) = re.findall(r'kVersion = "(.*)"', (ROOT / "policy/version.h").read_text())
        self.assertEqual(Rendered({}).pod()["spec"]["containers"][0]["image"], f"browserd:{version}")

    def test_every_setting_is_either_a_value_or_set_by_the_chart(self) -> None:
        schema = json.loads((CHART / "values.schema.json").read_text())["properties"]
        ours = set(Rendered(VARIANTS["everything"] | VARIANTS["bare"]).config())
        replaced = {"advertise", "browser", "browsers", "operatorKeyEnv"}
        self.assertEqual(set(schema["config"]["properties"]) | ours | replaced, fields_of("Config"))
        agent = set(schema["agents"]["items"]["properties"])
        self.assertEqual(agent | {"apiKeyEnv", "apiKeyFile"}, fields_of("AgentConfig"))

    def test_bad_values_are_refused_by_name(self) -> None:
        cases: list[tuple[Json, str]] = [
            ({"replica": 3}, "replica"),
            ({"agents": []}, "agents"),
            ({"agents": [{"name": "a/b"}]}, "agents/0/name"),
            ({"agents": [{"name": "a"}, {"name": "a"}]}, "agents"),
            ({"config": {"noSandbox": True}}, "noSandbox"),
            ({"resources": {"limits": {"memory": None}}}, "memory"),
            ({"sandbox": {"mode": "off"}}, "sandbox/mode"),
            ({"store": {"url": "redis://me:password@store.example"}}, "store/url"),
            ({"tls": {"mutual": True}}, "tls.secretName"),
            ({"autoscaling": {"sessionLoad": 70}}, "sessionLoad"),
        ]
        for values, named in cases:
            with self.subTest(values), self.assertRaisesRegex(CommandFailed, named):
                Rendered(values)

    def test_only_a_change_of_agents_leaves_the_pods_running(self) -> None:
        default = Rendered({}).pod()
        self.assertEqual(Rendered({"agents": [{"name": "other"}]}).pod(), default)
        self.assertNotEqual(Rendered({"config": {"pool": {"maxQueue": 1}}}).pod(), default)

    def test_kubelet_waits_longer_than_the_server_drains(self) -> None:
        pod = Rendered({"config": {"shutdownGraceSeconds": 3600}}).pod()["spec"]
        pause = pod["containers"][0]["lifecycle"]["preStop"]["sleep"]["seconds"]
        self.assertGreater(pod["terminationGracePeriodSeconds"], pause + 3600)

    def test_the_policy_opens_the_addresses_that_pages_are_allowed(self) -> None:
        rules = Rendered(VARIANTS["everything"]).one("NetworkPolicy")["spec"]["egress"]
        blocks = [peer["ipBlock"] for rule in rules for peer in rule.get("to", []) if "ipBlock" in peer]
        self.assertEqual([block["cidr"] for block in blocks[2:]], ["10.20.0.0/16", "10.30.0.1/32", "fd00::1/128"])
        self.assertLessEqual({"10.0.0.0/8", "169.254.0.0/16", "203.0.113.0/24"}, set(blocks[0]["except"]))

    def test_no_callers_means_none_rather_than_all(self) -> None:
        (rule,) = Rendered(VARIANTS["external"]).one("NetworkPolicy")["spec"]["ingress"]
        self.assertEqual(rule["from"][0]["podSelector"]["matchLabels"]["app.kubernetes.io/component"], "server")

    def test_an_external_store_replaces_the_bundled_one(self) -> None:
        for url, port in {"rediss://me@store.example:6380/2": 6380, "redis://[2001:db8::1]": 6379}.items():
            chart = Rendered({"store": {"url": url}})
            self.assertEqual((chart.config()["store"], chart.all("StatefulSet")), (url, []))
            self.assertIn({"ports": [{"port": port}]}, chart.one("NetworkPolicy")["spec"]["egress"])

    def test_the_service_monitor_scrapes_each_pod_once(self) -> None:
        chart = Rendered({"serviceMonitor": {"enabled": True}, "tls": {"secretName": "tls"}})
        monitor = chart.one("ServiceMonitor")["spec"]
        wanted = monitor["selector"]["matchLabels"].items()
        (service,) = (found for found in chart.all("Service") if wanted <= found["metadata"]["labels"].items())
        self.assertIn(monitor["endpoints"][0]["port"], [port["name"] for port in service["spec"]["ports"]])
        self.assertEqual(monitor["endpoints"][0]["scheme"], "https")
