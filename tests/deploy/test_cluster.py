"""The chart against a real kube-apiserver and etcd. There are no nodes, so no pod starts."""

import base64
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from chart import VARIANTS, Rendered, helm
from support import CommandFailed, Json, eventually, run, stop

WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet")


def setUpModule() -> None:
    folder = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    log = unittest.enterModuleContext((folder / "log").open("w"))
    token = os.urandom(16).hex()
    (folder / "tokens").write_text(f"{token},admin,admin,system:masters\n")
    run("openssl", "genrsa", "-out", folder / "accounts.key")
    api_server = """kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1 --cert-dir=.
        --token-auth-file=tokens --authorization-mode=RBAC --service-cluster-ip-range=198.51.100.0/24
        --service-account-issuer=https://cluster.test --service-account-key-file=accounts.key
        --service-account-signing-key-file=accounts.key --disable-admission-plugins=ServiceAccount"""
    for command in ("etcd --data-dir=etcd", api_server):
        unittest.addModuleCleanup(stop, subprocess.Popen(command.split(), cwd=folder, stdout=log, stderr=log))
    os.environ.update(KUBECONFIG=str(folder / "kubeconfig"), HOME=str(folder))
    authority = f"--certificate-authority={folder}/apiserver.crt"
    run("kubectl", "config", "set-cluster", "test", "--server=https://127.0.0.1:6443", authority)
    run("kubectl", "config", "set-credentials", "admin", f"--token={token}")
    run("kubectl", "config", "set-context", "test", "--cluster=test", "--user=admin")
    run("kubectl", "config", "use-context", "test")
    try:
        eventually(lambda: run("kubectl", "get", "namespace", "kube-system"))
    except CommandFailed as failure:
        raise AssertionError((folder / "log").read_text()[-3000:]) from failure


def restricted_namespace(name: str) -> str:
    labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}
    run("kubectl", "create", "--filename=-", input=json.dumps(namespace))
    return name


def pod_of(workload: Json) -> Json:
    """As its controller would make it. Pod Security is enforced on pods, and only warns about workloads."""
    template = workload["spec"]["template"]
    claims = [claim["metadata"]["name"] for claim in workload["spec"].get("volumeClaimTemplates", [])]
    volumes = [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in claims]
    spec = template["spec"] | {"volumes": template["spec"].get("volumes", []) + volumes}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": workload["metadata"] | template["metadata"], "spec": spec}


def dry_run(objects: list[Json]) -> None:
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    run("kubectl", "create", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f-", input=listed)


def admit(chart: Rendered) -> None:
    dry_run(chart.objects + [pod_of(found) for found in chart.objects if found["kind"] in WORKLOADS])


def keys_in(namespace: str) -> Json:
    return dict(json.loads(run("kubectl", "get", "secret/browserd", "-n", namespace, "-ojson"))["data"])


class ClusterTest(unittest.TestCase):
    def test_every_object_and_pod_is_admitted_under_the_restricted_level(self) -> None:
        for name, values in VARIANTS.items():
            with self.subTest(name):
                admit(Rendered(values, namespace=restricted_namespace(f"with-{name}")))

    def test_the_longest_release_name_is_admitted(self) -> None:
        admit(Rendered({}, release="a" * 53, namespace=restricted_namespace("long")))

    def test_the_restricted_level_refuses_what_the_docs_say_it_does(self) -> None:
        namespace = restricted_namespace("refusals")
        for sandbox in ({"mode": "unconfined"}, {"installer": {"namespace": namespace}}):
            with self.subTest(sandbox), self.assertRaisesRegex(CommandFailed, "forbidden: violates PodSecurity"):
                admit(Rendered({"sandbox": sandbox}, namespace=namespace))

    def test_keys_survive_upgrades_and_reinstalling(self) -> None:
        namespace = restricted_namespace("life")
        release = ("browserd", f"--namespace={namespace}")
        helm("install", *release, values={})
        first = keys_in(namespace)
        self.assertEqual(len(base64.b64decode(base64.b64decode(first["secret-key"]), validate=True)), 32)
        self.assertEqual(len(set(first.values())), 4)

        helm("upgrade", *release, values={"agents": [{"name": "default"}, {"name": "second"}]})
        upgraded = keys_in(namespace)
        self.assertNotIn(upgraded.pop("agent-second"), first.values())
        self.assertEqual(upgraded, first)

        helm("upgrade", *release, values={"autoscaling": {"enabled": True}})
        self.assertEqual(keys_in(namespace), first)

        run("helm", "uninstall", *release)
        helm("install", *release, values={})
        self.assertEqual(keys_in(namespace), first)

        helm("install", "browserd", f"--namespace={restricted_namespace('neighbour')}", values={})
        self.assertFalse(set(keys_in("neighbour").values()) & set(first.values()))
