"""No piece of a secret is shown, however an address is read."""

from pathlib import Path

import pytest
from footage import found
from hypothesis import given, settings
from hypothesis import strategies as st

from anom.cli.terminal import printable
from anom.sources.secrets import redacted

TELLTALES = "QXZ7"  # in secrets, and nowhere else in an address
secrets = st.text(TELLTALES + "@/?#:&=; ", min_size=1, max_size=10)
hosts = st.sampled_from(["camera", "cam.example.org", "10.0.0.5", "[fe80::1]", "camera:554", "10.0.0.5:8080"])
logins = st.just("") | st.builds("{}:{}@".format, st.text("QXZ", min_size=1), secrets)
tails = st.sampled_from(["/live?user=a&password={}", "?token={}&ch=1", "/v?{}", "/user=a_pwd={}_ch=1.sdp", "/key/{}/1"])
addresses = st.builds("rtsp://{}{}{}".format, logins, hosts, st.just("/live") | st.builds(str.format, tails, secrets))


@settings(max_examples=400)
@given(addresses)
def test_no_piece_of_a_secret_is_shown(address):
    unbroken = address.replace(" ", "")
    shown = redacted(address), printable(f"no such file: {unbroken} here"), printable(f"'{Path(unbroken)}': absent")
    assert not set(TELLTALES) & set("".join(shown))


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("http://127.0.0.1/v?user=admin&password=P@ssw0rd", "http://127.0.0.1/v?***"),
        ("http://camera/v?user=admin&password=P@ssw0rd", "http://***"),
        ("rtsp://admin:P@ss/w0rd@camera:554/Streaming/Channels/101", "rtsp://camera:554/Streaming/Channels/101"),
        ("rtsp://admin:${PASSWORD}@${HOST}:${PORT}/live", "rtsp://${HOST}:${PORT}/live"),
        ("rtsps://10.0.0.1:7441/5nPr7RCmueGTKMP7?enableSrtp", "rtsps://10.0.0.1:7441/***"),
        ("http://10.0.0.1/relay/rtsp://admin:a?b@camera/1", "http://10.0.0.1/***"),
    ],
)
def test_what_is_surely_no_secret_stays(address, shown):
    assert redacted(address) == shown
    assert printable(f"{shown}: refused") == f"{shown}: refused"


def test_a_password_with_a_space_or_without_a_scheme_is_hidden():
    assert printable("extra argument rtsp://admin:two words@camera/1") == "extra argument rtsp://camera/1"
    assert found("admin:hunter2@camera/1")[0].log.source == "camera/1"


def test_addresses_that_differ_only_in_what_is_hidden_have_their_own_names():
    assert len({each.log.source for each in found([f"http://camera/get?clip={n}" for n in (1, 2)])}) == 2
