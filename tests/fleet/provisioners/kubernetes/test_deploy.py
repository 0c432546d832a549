"""The manifests of deploy/, which the `cluster` fixture applies with warnings as errors."""

import json
from ipaddress import ip_address, ip_network

import pytest

from fleet.provisioners.kubernetes.manifest import PORT
from fleet.provisioners.kubernetes.settings import KubernetesSettings
from protocol.errors import DeviceError
from tests.fleet.provisioners.contract import order
from tests.fleet.provisioners.kubernetes.cluster import DEVICES, GATEWAY
from tests.fleet.provisioners.kubernetes.kubelet import eventually

pytestmark = pytest.mark.infrastructure
# Each right of the role, and the words with which the provisioner fails without it.
NEEDS = {
    ("pods", "create"): "would not create a Pod",
    ("pods", "list"): "would not list Pods",
    ("pods", "watch"): "403 Forbidden",
    ("pods", "delete"): "would not delete a Pod",
    ("pods/log", "get"): "would not read a Pod's log",
    ("secrets", "create"): "would not create a Secret",
}


def fetch(cluster, kind, name, namespace):
    return json.loads(cluster.kubectl("get", kind, name, "-n", namespace, "-o", "json"))


async def rights(kubelet, user, namespace):
    """What the API server says that a service account may do there."""
    review = {"spec": {"namespace": namespace}}
    path = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews"
    answer = (await kubelet.http.post(path, json=review, headers={"Impersonate-User": user})).raise_for_status()
    rules = answer.json()["status"]["resourceRules"]
    found = {(resource, verb) for rule in rules for resource in rule["resources"] for verb in rule["verbs"]}
    return {right for right in found if not right[0].startswith("selfsubject")}  # Everybody may ask who they are.


async def test_the_gateway_has_these_rights_among_devices_and_none_elsewhere(kubelet):
    assert await rights(kubelet, GATEWAY, DEVICES) == set(NEEDS)
    for namespace in ("tapproof", "default", "kube-system"):
        assert await rights(kubelet, GATEWAY, namespace) == set()


@pytest.mark.parametrize("lacking", NEEDS, ids=":".join)
async def test_each_right_is_needed(make, cluster, deployment_id, kubelet, caplog, lacking):
    rest = set(NEEDS) - {lacking}
    rules = [{"apiGroups": [""], "resources": [resource], "verbs": [verb]} for resource, verb in rest]
    role = {
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "Role",
        "metadata": {"name": deployment_id},
        "rules": rules,
    }
    cluster.kubectl("create", "-n", DEVICES, "-f", "-", given=role)
    cluster.kubectl("create", "serviceaccount", deployment_id, "-n", "tapproof")
    cluster.kubectl(
        "create",
        "rolebinding",
        deployment_id,
        "-n",
        DEVICES,
        f"--role={deployment_id}",
        f"--serviceaccount=tapproof:{deployment_id}",
    )

    async def bound():
        return await rights(kubelet, f"system:serviceaccount:tapproof:{deployment_id}", DEVICES) == rest

    await eventually(bound)
    provisioner, refusals = make(KUBECONFIG=cluster.account("tapproof", deployment_id)), []
    try:
        await provisioner.start(wanted := order())
        await provisioner.pods()
        await provisioner.diagnose(wanted.name)
        await provisioner.end(wanted.name)
    except DeviceError as error:
        assert "Apply deploy/rbac.yaml" in error.remedy
        refusals.append(error.message)

    async def refused():
        return NEEDS[lacking] in " ".join([*refusals, caplog.text])

    await eventually(refused)


def test_the_gateways_pod_is_admitted_as_restricted_and_its_settings_can_be_read(cluster):
    template = fetch(cluster, "deployment", "tapproof-gateway", "tapproof")["spec"]["template"]
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "replica"}, "spec": template["spec"]}
    cluster.kubectl("create", "-n", "tapproof", "--dry-run=server", "--warnings-as-errors", "-f", "-", given=pod)
    settings = template["spec"]["containers"][0]["envFrom"][0]["configMapRef"]["name"]
    environ = fetch(cluster, "configmap", settings, "tapproof")["data"]
    assert environ["POD_NAMESPACE"] == DEVICES
    assert KubernetesSettings.from_env(environ).options.android.spec["nodeSelector"] == {"tapproof/android": "true"}


def test_the_policy_lets_only_the_gateway_in_and_no_device_out_to_a_private_address(cluster):
    """It reads the policy. Enforcing it is a network plugin's job, and there is none here."""
    policy = fetch(cluster, "networkpolicy", "devices", DEVICES)["spec"]
    gateway = fetch(cluster, "deployment", "tapproof-gateway", "tapproof")["spec"]["template"]["metadata"]["labels"]
    assert (policy["podSelector"], policy["policyTypes"]) == ({}, ["Ingress", "Egress"])
    (way_in,) = policy["ingress"]
    assert [port["port"] for port in way_in["ports"]] == [PORT]
    assert [peer["podSelector"]["matchLabels"] for peer in way_in["from"]] == [gateway]
    (block,) = [peer["ipBlock"] for rule in policy["egress"] for peer in rule["to"] if "ipBlock" in peer]
    for address in ("10.244.0.7", "172.20.0.1", "192.168.1.1", "100.64.0.9", "169.254.169.254"):
        assert any(ip_address(address) in ip_network(closed) for closed in block["except"]), address
