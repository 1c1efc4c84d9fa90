import json
import signal
import sys
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from anom.cli import options
from anom.cli.terminal import complain
from anom.errors import InputError

Message = dict[str, Any]


@click.command("watch", short_help="Follow live cameras, and print events as they happen.")
@click.argument("model", type=options.FILE, metavar="MODEL|SITE.toml")
@click.argument("source", required=False)
@click.option("-o", "--output", type=options.FOLDER, help="Where each event leaves a snapshot, and a site its models.")
@click.option("--name", help="The camera's name in messages.  [default: its address]")
@click.option("--mqtt", metavar="URL", envvar="ANOM_MQTT", help="Also publish to mqtt://user:password@host/prefix.")
@click.option("--webhook", metavar="URL", envvar="ANOM_WEBHOOK", help="Also POST each message there.")
@options.false_alarms
@options.reading
def command(
    model: Path,
    source: str | None,
    output: Path | None,
    name: str | None,
    mqtt: str | None,
    webhook: str | None,
    **settings: Any,
) -> int:
    """Print events, camera conditions, outages and heartbeats as JSON lines.

    SOURCE is an RTSP or HTTP address, a device or a file. ${NAME} in an address is taken from the environment.
    """
    if (model.suffix.lower() == ".toml") == (source is not None):
        raise click.UsageError("give a model and a source, or a site file alone")
    from anom import load
    from anom.outputs import senders
    from anom.site.watching import relay, site_cameras
    from anom.sources.secrets import redacted

    jobs = settings.pop("jobs")
    settings = options.given(**settings)
    if source:
        cameras = [(load(model).set_params(n_jobs=jobs), source, name or redacted(source), settings)]
    else:
        cameras = site_cameras(model, output, jobs, settings)
    outboxes = [make(url, complain) for make, url in ((senders.mqtt, mqtt), (senders.webhook, webhook)) if url]
    stop, lock, signals = threading.Event(), threading.Lock(), []

    def emit(message: Message) -> None:
        for outbox in outboxes:
            outbox.put(message)
        with lock:
            sys.stdout.write(json.dumps(message) + "\n")
            sys.stdout.flush()
        if message["type"] == "outage":
            complain(
                f"{message['camera']}: "
                + (f"{message['reason']}; reconnecting" if message["reason"] else "reconnected")
            )

    def on_signal(number: int, frame: Any) -> None:
        signals.append(number)
        stop.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    ended_well = _run_all([partial(relay, d, s, n, emit, stop, output, **own) for d, s, n, own in cameras], stop)
    for outbox in outboxes:
        outbox.close(wait_s=0.25 if signal.SIGINT in signals else 5.0)
    return 130 if signal.SIGINT in signals else int(not ended_well)


def _run_all(watches: list[Callable[[], None]], stop: threading.Event) -> bool:
    """Each on its own thread, so that one camera's failure leaves the others running."""
    ended_well = []

    def run(watch: Callable[[], None]) -> None:
        try:
            watch()
            ended_well.append(watch)
        except InputError as error:
            complain(str(error))
        except BrokenPipeError:
            stop.set()

    threads = [threading.Thread(target=run, args=(watch,)) for watch in watches]
    for thread in threads:
        thread.start()
    for thread in threads:
        while thread.is_alive():
            thread.join(0.2)  # on Windows, signals are heard only between waits
    return len(ended_well) == len(watches)
