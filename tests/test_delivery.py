"""The receivers of `watch`, driven directly and with their waits shortened."""

import gc
import json
import os
import signal
import socketserver
import threading
import time
from contextlib import contextmanager, suppress

import pytest
from servers import PASSWORD, broker, self_signed, webhook_server
from support import free_port, wait_until

from anom import InputError
from anom.outputs.delivery import backlog, outbox, webhook
from anom.outputs.delivery.lines import Lines

# paho leaves its wake-up sockets, and that of a failed handshake, to the garbage collector.
pytestmark = pytest.mark.filterwarnings("ignore:unclosed <(ssl|socket):ResourceWarning")

HEARTBEAT = {"type": "heartbeat", "camera": "gate"}


def event(number, state="start", camera="gate"):
    return {"type": "event", "camera": camera, "id": f"run-{number}", "state": state}


class Sending(outbox.Outbox):
    """An outbox, with what it has said."""

    def __init__(self, receiver, *messages, said=None):
        self.said = [] if said is None else said
        super().__init__(receiver, self.said.append)
        for message in messages:
            self.put(message)

    def finish(self):
        """How many alarms were lost."""
        self.drain(time.monotonic(), lambda: False)
        n_lost = self.close()
        assert PASSWORD not in "".join(self.said)
        return n_lost

    def has_said(self, words):
        return any(words in line for line in self.said)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(webhook, "BACKOFF_S", 0.001)
    monkeypatch.setattr(backlog, "FIRST_WAIT_S", 0.05)
    monkeypatch.setattr(outbox, "POLL_S", 0.01)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(outbox, "PATIENCE_S", 0.2)


@pytest.fixture
def release():
    """For answers that hang until the test lets them go."""
    gate = threading.Event()
    yield gate
    gate.set()


def test_a_webhook_is_retried_and_gets_each_event_in_order():
    failures = [500, 503, 408, 429, 502]
    messages = [event(1), event(1, "update"), event(1, "end")]
    with webhook_server(lambda message: failures.pop() if failures else 200) as hook:
        assert Sending(webhook.Webhook(f"http://u:p@{hook.host}/hook"), *messages).finish() == 0
    assert hook.taken == messages
    assert hook.posts[0].headers["Authorization"] == "Basic dTpw"
    assert hook.posts[0].headers["User-Agent"].startswith("anom/")


@pytest.mark.parametrize("trouble", ["fails", "hangs"])
def test_no_message_blocks_another(trouble, release):
    def answer(message):
        if message["camera"] == "gate":
            return 200
        return 500 if trouble == "fails" or not release.wait(30) else 200

    beats = [HEARTBEAT | {"camera": f"bad-{number}"} for number in range(20)]
    stuck = [
        event(number, state, "bad") for number in range(20 if trouble == "fails" else 2) for state in ("start", "end")
    ]
    with webhook_server(answer) as hook:
        sending = Sending(webhook.Webhook(hook.url), *beats, *stuck)
        wait_until(lambda: len(hook.posts) >= 4)
        sending.put(event(1))
        sending.put(event(1, "end"))
        wait_until(lambda: hook.taken == [event(1), event(1, "end")], 4)
        assert not any(post.message == event(0, "end", "bad") for post in hook.posts)
        assert sending.close() >= len(stuck)


def test_an_end_does_not_wait_long_for_an_update_that_hangs(release, monkeypatch):
    monkeypatch.setattr(backlog, "STALE_S", 0.1)
    with webhook_server(lambda message: 200 if message["state"] == "end" or release.wait(30) else 500) as hook:
        sending = Sending(webhook.Webhook(hook.url), event(1, "update"))
        wait_until(lambda: hook.posts)
        sending.put(event(1, "end"))
        wait_until(lambda: hook.taken == [event(1, "end")], 4)
        assert sending.finish() == 0


def test_new_alarms_go_first_and_stale_heartbeats_give_way():
    waiting = backlog.Backlog(n_at_once=8)
    posted = [HEARTBEAT, event(1, "update"), event(2, "end"), HEARTBEAT | {"receiving": True}, event(3)]
    for second, message in enumerate(posted):
        waiting.add(message, second)
    waiting.drop_stale(posted_before=2)
    order = []
    while letter := waiting.next(now=5):
        order.append(posted.index(letter.message))
        waiting.letters.remove(letter)
    assert order == [4, 2, 1, 3]


def test_retry_after_holds_back_all_messages_unless_it_was_said_to_a_heartbeat():
    replies = [(429, ("Retry-After", "1")), (503, ("Retry-After", "3600"))]
    with webhook_server(lambda message: replies.pop() if replies else 200) as hook:
        sending = Sending(webhook.Webhook(hook.url), HEARTBEAT)
        wait_until(lambda: sending.has_said("HTTP 503"))
        sending.put(event(1))
        wait_until(lambda: sending.has_said("HTTP 429"), 4)
        sending.put(event(2))
        assert sending.finish() == 0
    _, refused, *later = hook.posts
    assert [post.at - refused.at >= 1 for post in later] == [True, True]


@pytest.mark.parametrize("status", [302, 307, 404])
def test_a_refusal_is_counted_and_a_redirect_is_not_followed(status):
    with webhook_server() as elsewhere, webhook_server(lambda _: (status, ("Location", elsewhere.url))) as hook:
        sending = Sending(webhook.Webhook(hook.url), event(1))
        assert sending.finish() == 1
    assert (len(hook.posts), elsewhere.posts) == (1, [])
    assert sending.has_said(f"HTTP {status}")


def test_a_webhook_is_reached_through_the_proxy_of_the_environment(monkeypatch):
    with webhook_server() as proxy:
        monkeypatch.setenv("http_proxy", proxy.host)
        monkeypatch.setenv("no_proxy", "")
        assert Sending(webhook.Webhook(f"http://127.0.0.1:{free_port()}/hook"), event(1)).finish() == 0
    assert proxy.taken == [event(1)]


def test_an_absent_receiver_fills_only_a_bounded_queue(impatient):
    receiver = webhook.Webhook(f"http://u:{PASSWORD}@127.0.0.1:{free_port()}/{PASSWORD}")
    sending = Sending(receiver, *map(event, range(backlog.MOST_WAITING + 50)), HEARTBEAT)
    assert len(sending._backlog.letters) == sending._backlog.n_alarms == backlog.MOST_WAITING
    wait_until(lambda: sending.has_said("Connection refused"))
    assert sending.finish() == backlog.MOST_WAITING + 50
    assert "1,050 alarms not delivered" in sending.said[-1]


def test_an_https_webhook_is_verified_and_can_be_trusted(tmp_path):
    certificate, key = self_signed(tmp_path)
    with webhook_server(certificate_and_key=(certificate, key)) as hook:
        wary = Sending(webhook.Webhook(hook.url), event(1))
        wait_until(lambda: wary.has_said("certificate is not trusted (self"))
        assert wary.close() == 1
        assert Sending(webhook.Webhook(hook.url, certificate), event(2)).finish() == 0
    assert hook.taken == [event(2)]


@pytest.mark.parametrize("address", ["ftp://host/", "http://u:12/3@host", "http://u:12?3@host", "http://a..b/"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(InputError, match="must look like"):
        webhook.Webhook(address)


def test_a_blocked_pipe_is_said_and_given_up(impatient, monkeypatch):
    monkeypatch.setattr(outbox, "SILENT_S", 0.05)
    reading, writing = os.pipe()
    with open(writing, "w") as stream, open(reading):  # noqa: PTH123
        sending = Sending(Lines("stdout", stream), event(1) | {"reason": "x" * 2**21}, event(2))
        assert sending.finish() == 2
    assert sending.has_said("stdout: it is taking no messages")


@pytest.fixture
def mqtt():
    pytest.importorskip("paho")
    from anom.outputs.delivery import mqtt

    return mqtt


@pytest.fixture
def publishing(mqtt, monkeypatch):
    monkeypatch.setattr(mqtt, "FIRST_WAIT_S", 0.1)

    def start(port, *messages, scheme="mqtt", certificate=None):
        said = []
        receiver = mqtt.Broker(f"{scheme}://127.0.0.1:{port}/site", said.append, certificate)
        return Sending(receiver, *messages, said=said)

    yield start
    wait_until(lambda: not any(thread.name.startswith("paho") for thread in threading.enumerate()))
    gc.collect()


@contextmanager
def subscriber(port):
    """Gives the topics and messages that it has heard."""
    from paho.mqtt import client

    heard, subscribed = [], threading.Event()
    listener = client.Client(client.CallbackAPIVersion.VERSION2)
    listener.on_message = lambda _, __, message: heard.append((message.topic, json.loads(message.payload)))
    listener.on_subscribe = lambda *arguments: subscribed.set()
    listener.connect("127.0.0.1", port)
    listener.subscribe("#", 1)
    listener.loop_start()
    try:
        assert subscribed.wait(10)
        yield heard
    finally:
        listener.disconnect()
        listener.loop_stop()


def test_a_denied_topic_is_reported_and_the_others_go_on(publishing, tmp_path):
    (tmp_path / "acl").write_text("topic readwrite site/gate/#\n")
    with broker(tmp_path, f"acl_file {tmp_path / 'acl'}") as server:
        sending = publishing(server.port, event(1, camera="yard"), event(2))
        assert sending.finish() == 1
    assert sending.has_said("site/yard/event was refused (Not authorized)")


def test_any_camera_name_gives_a_topic_that_the_broker_takes(publishing, tmp_path):
    names = {
        "gate\r": "gate",
        "a/b+#": "a_b__",
        "a\0\x85\uffff\udcff": "a____",
        "Tür 1": "Tür 1",
        "x" * 70_000: "x" * 256,
    }
    with broker(tmp_path) as server, subscriber(server.port) as heard:
        assert publishing(server.port, *(event(1, camera=name) for name in names)).finish() == 0
        wait_until(lambda: len(heard) == len(names))
    assert {message["camera"]: topic for topic, message in heard} == {n: f"site/{t}/event" for n, t in names.items()}


def test_a_frozen_broker_gets_each_message_once_and_a_killed_one_loses_none(publishing, tmp_path, monkeypatch):
    monkeypatch.setattr(outbox, "SILENT_S", 0.3)
    with broker(tmp_path) as server:
        with subscriber(server.port) as heard:
            sending = publishing(server.port, event(1))
            wait_until(lambda: heard)
            server.process.send_signal(signal.SIGSTOP)
            sending.put(event(2))
            sending.drain(time.monotonic(), lambda: sending.has_said("taking no messages"))
            server.process.send_signal(signal.SIGCONT)
            sending.put(event(2, "end"))
            wait_until(lambda: heard[-1][1] == event(2, "end"))
        assert [message for _, message in heard] == [event(1), event(2), event(2, "end")]
        server.kill()
        sending.put(event(3))
        wait_until(lambda: sending.has_said("Connection refused"))
        server.start()
        assert sending.finish() == 0


@pytest.mark.parametrize("refusal", [b"\x20\x02\x00\x01", b""], ids=["refuses", "hangs up"])
def test_a_broker_that_speaks_only_version_3_is_served(publishing, refusal):
    published = []

    class OldBroker(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(OSError):
                while header := self.rfile.read(2):  # every packet here is shorter than 128 bytes
                    kind, body = header[0] >> 4, self.rfile.read(header[1])
                    if kind == 1 and body[6] != 4:
                        self.wfile.write(refusal)
                        return
                    if kind == 1:
                        self.wfile.write(b"\x20\x02\x00\x00")
                    elif kind == 3:
                        after_topic = body[2 + body[1] :]
                        published.append(json.loads(after_topic[2:]))
                        self.wfile.write(b"\x40\x02" + after_topic[:2])

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), OldBroker) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        sending = publishing(server.server_address[1], event(1), event(1, "end"))
        n_lost = sending.finish()
        server.shutdown()
    assert (n_lost, published, sending.said) == (0, [event(1), event(1, "end")], [])


def test_an_mqtts_certificate_is_verified_and_can_be_trusted(publishing, tmp_path):
    certificate, key = self_signed(tmp_path)
    with broker(tmp_path, f"certfile {certificate}", f"keyfile {key}") as server:
        wary = publishing(server.port, event(1), scheme="mqtts")
        wait_until(lambda: wary.has_said("certificate is not trusted (self"))
        assert wary.close() == 1
        assert publishing(server.port, event(1), scheme="mqtts", certificate=certificate).finish() == 0
