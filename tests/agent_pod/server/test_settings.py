import pytest

from agent_pod.server.settings import PodSettings
from protocol.errors import BadInput


def test_a_key_is_made_if_there_is_none_and_a_stream_secret_if_there_is_neither():
    one, other = PodSettings.from_env({}), PodSettings.from_env({"API_KEY": " "})
    assert len({one.api_key, other.api_key, one.stream_secret, other.stream_secret}) == 4
    assert PodSettings.from_env({"API_KEY": "mine\n"}).api_key == "mine"
    assert PodSettings.from_env({"API_KEY": "mine"}).stream_secret is None


@pytest.mark.parametrize(
    ("env", "flags", "url"),
    [
        ({}, {}, "http://127.0.0.1:8080"),
        ({}, {"host": "0.0.0.0", "port": 9}, "http://localhost:9"),
        ({"LOCAL_TLS": "True"}, {"host": "::1"}, "https://[::1]:8080"),
        ({"POD_PUBLIC_HOST": "pod.test"}, {}, "http://pod.test:8080"),
        ({"POD_PUBLIC_HOST": "pod.test:81/"}, {}, "http://pod.test:81"),
        ({"POD_PUBLIC_HOST": "https://qa.test/pods/1/"}, {}, "https://qa.test/pods/1"),
    ],
)
def test_the_public_address(env, flags, url):
    assert PodSettings.from_env(env, **flags).public_url == url


def test_the_device_is_the_browser_unless_a_phone_is_named():
    assert PodSettings.from_env({"ADB_SERIAL": ""}).platform == "web"
    assert PodSettings.from_env({"ADB_SERIAL": "a"}, device="b").device == "b"
    assert PodSettings.from_env({}, app="com.example.shop").platform == "android"
    assert PodSettings.from_env({}, device="http://127.0.0.1:8100").platform == "ios"


@pytest.mark.parametrize("name", ["API_KEY", "LOCAL_TLS", "POD_PUBLIC_HOST", "DRAIN_SECONDS", "ALLOWED_TARGETS"])
def test_a_setting_that_cannot_be_used_is_named(name):
    with pytest.raises(BadInput, match=name):
        PodSettings.from_env({name: "what is/this?"})
