import pytest

CARD = "/.well-known/agent-card.json"


async def test_the_card_needs_no_key_and_speaks_both_versions(http):
    response = await http.get(CARD, headers={"Authorization": ""})
    card = response.json()
    assert [interface["protocolVersion"] for interface in card["supportedInterfaces"]] == ["1.0", "0.3", "1.0"]
    current = (await http.get(CARD, headers={"A2A-Version": "1.0"})).json()
    assert [interface["protocolBinding"] for interface in current["supportedInterfaces"]] == ["JSONRPC", "HTTP+JSON"]
    assert "url" not in current
    assert (card["url"], card["preferredTransport"]) == (str(http.base_url.join("/")), "JSONRPC")
    assert card["capabilities"] == {"streaming": True, "pushNotifications": True}
    assert card["securitySchemes"]["bearer"]["httpAuthSecurityScheme"]["scheme"] == "bearer"
    assert (card["securitySchemes"]["bearer"]["type"], card["security"]) == ("http", [{"bearer": []}])
    assert all(skill["description"] and skill["examples"] for skill in card["skills"])
    assert (await http.get(CARD, headers={"If-None-Match": response.headers["ETag"]})).status_code == 304


@pytest.mark.parametrize(
    ("headers", "address"),
    [
        ({"Host": "pod-3.farm.test:8443"}, "http://pod-3.farm.test:8443/"),
        ({"Host": "[::1]:8080"}, "http://[::1]:8080/"),
        ({"Host": "qa.test", "X-Forwarded-Proto": "https"}, "https://qa.test/"),
        (
            {"X-Forwarded-Host": "qa.test, inner", "X-Forwarded-Proto": "https, http", "X-Forwarded-Prefix": "/pod/3"},
            "https://qa.test/pod/3/",
        ),
    ],
)
async def test_the_card_gives_the_address_that_the_caller_used(http, headers, address):
    response = await http.get(CARD, headers=headers)
    card = response.json()
    assert card["url"] == address
    assert [interface["url"] for interface in card["supportedInterfaces"]] == [address, address, address[:-1]]
    assert "private" in response.headers["Cache-Control"]


async def test_a_public_host_beats_the_callers_address(start_memory_pod):
    pod = await start_memory_pod(env={"POD_PUBLIC_HOST": "https://qa.test/pod"})
    assert (await pod.http.get(CARD)).json()["url"] == "https://qa.test/pod/"
