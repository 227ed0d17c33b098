"""Runs Helm on the chart."""

import json

import yaml
from support import ROOT, Json, run

CHART = ROOT / "deploy/helm/browserd"

# Between them, these take each branch of the templates.
VARIANTS: dict[str, Json] = {
    "default": {},
    "everything": {
        "image": {"repository": "example/browserd", "tag": "1", "pullSecrets": [{"name": "pull"}]},
        "agents": [{"name": "Shop_1", "browser": {"locale": "de-DE"}, "maxSessions": 5}, {"name": "news"}],
        "config": {"allowPrivateHosts": ["10.20.0.0/16", "10.30.0.1", "fd00::1", "wiki.example"]},
        "env": [{"name": "OPENAI_BASE_URL", "value": "https://models.example/v1"}],
        "envFrom": [{"secretRef": {"name": "model-keys"}}],
        "tls": {"secretName": "tls", "mutual": True},
        "pageCaConfigMap": "page-ca",
        "service": {"type": "NodePort", "annotations": {"a": "b: {{ c }}"}},
        "valkey": {"persistence": {"storageClass": "fast"}},
        "autoscaling": {"enabled": True},
        "disruptionBudget": {"maxUnavailable": "10%"},
        "networkPolicy": {
            "httpClients": [{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "monitoring"}}}],
            "blockedRanges": ["203.0.113.0/24", "2001:db8::/32"],
            "extraEgress": [{"ports": [{"port": 8080}]}],
        },
        "podAnnotations": {"a": "b"},
        "podLabels": {"team": "agents"},
        "podSecurityContext": {"appArmorProfile": {"type": "RuntimeDefault"}},
        "hostUsers": False,
        "nodeSelector": {"pool": "browsers"},
        "tolerations": [{"key": "browsers", "operator": "Exists"}],
    },
    "external": {
        "existingSecret": "keys",
        "ipFamily": "IPv6",
        "store": {
            "url": "rediss://me@s.example:6380/2",
            "passwordSecret": {"name": "s", "key": "p"},
            "caConfigMap": "c",
        },
        "sandbox": {"existingProfile": "operator/browserd.json"},
        "networkPolicy": {"clients": []},
    },
    "bare": {
        "sandbox": {"mode": "none"},
        "valkey": {"persistence": {"enabled": False}},
        "disruptionBudget": {"enabled": False},
        "networkPolicy": {"enabled": False},
    },
}


def helm(*arguments: str, values: Json) -> str:
    return run("helm", *arguments, CHART, "--values=-", input=json.dumps(values))


class Rendered:
    def __init__(self, values: Json, release: str = "browserd", namespace: str = "agents") -> None:
        self.text = helm("template", release, f"--namespace={namespace}", values=values)
        self.objects: list[Json] = [found for found in yaml.safe_load_all(self.text) if found]

    def all(self, kind: str) -> list[Json]:
        return [found for found in self.objects if found["kind"] == kind]

    def one(self, kind: str, name: str = "browserd") -> Json:
        (found,) = (found for found in self.all(kind) if found["metadata"]["name"] == name)
        return found

    def pod(self, kind: str = "Deployment") -> Json:
        (workload,) = self.all(kind)
        return dict(workload["spec"]["template"])

    def config(self) -> Json:
        return dict(json.loads(self.one("ConfigMap")["data"]["config.json"]))
