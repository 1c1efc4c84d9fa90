import signal
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from anom.cli import options
from anom.cli.learnt import readiness_lines
from anom.cli.terminal import printable
from anom.errors import InputError, describe

TERMINATED_S, INTERRUPTED_S = 8.0, 1.0  # left for the last alarms; Docker kills 10 s after its SIGTERM
POLL_S = 0.2


@click.command("watch", short_help="Follow live cameras, and print events as they happen.")
@click.argument("model", type=options.FILE, metavar="MODEL|SITE.toml")
@click.argument("source", required=False)
@click.option("-o", "--output", type=options.FOLDER, help="Where each event leaves a snapshot, and a site its models.")
@click.option("--name", help="The camera's name in messages.  [default: its address]")
@click.option("--mqtt", metavar="URL", envvar="ANOM_MQTT", help="Also publish to mqtt://user:password@host/prefix.")
@click.option("--webhook", metavar="URL", envvar="ANOM_WEBHOOK", help="Also POST each message there.")
@click.option(
    "--receiver-certificate",
    type=options.FILE,
    envvar="ANOM_RECEIVER_CERTIFICATE",
    help="A PEM file to trust for mqtts:// and the webhook: the receiver's own, or its authority's.",
)
@options.alarms
@options.reading
def command(
    model: Path,
    source: str | None,
    output: Path | None,
    name: str | None,
    mqtt: str | None,
    webhook: str | None,
    receiver_certificate: Path | None,
    **settings: Any,
) -> int:
    """Print events, camera conditions, outages and heartbeats as JSON lines.

    SOURCE is an RTSP or HTTP address, a device or a file. ${NAME} in an address is taken from the environment.
    """
    if (model.suffix.lower() == ".toml") == (source is not None):
        raise click.UsageError("give a model and a source, or a site file alone")
    from anom import load
    from anom.alarms.calibration import threshold_for
    from anom.outputs.delivery.dispatch import Dispatch
    from anom.site.watching import Watched, relay, require_snapshot_folder, site_cameras
    from anom.sources.secrets import redacted

    jobs = settings.pop("jobs")
    settings = {key: value for key, value in options.given(**settings).items() if value is not False}
    if output:
        require_snapshot_folder(output)
    dispatch = Dispatch(mqtt, webhook, receiver_certificate, lambda text: printable(f"anom: {text}"))
    stop, signals = threading.Event(), []

    def on_signal(number: int, frame: Any) -> None:
        signals.append(number)
        dispatch.finish_within(TERMINATED_S if number == signal.SIGTERM else INTERRUPTED_S)
        stop.set()

    try:
        if source:
            cameras = [Watched(name or redacted(source), load(model).set_params(n_jobs=jobs), source, settings)]
        else:
            cameras = site_cameras(model, output, jobs, settings, dispatch.warn)
        for camera in cameras:
            fitted, rate = camera.detector.fitted_, camera.settings.get("false_alarms_per_hour")
            readiness = fitted.readiness(threshold_for(rate or camera.detector.false_alarms_per_hour))
            for line in readiness_lines(fitted, readiness, only_unready=True):
                dispatch.warn(f"{camera.name}: {line}")
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, on_signal)
        ended_well = _run_all([partial(relay, camera, dispatch, stop, output) for camera in cameras], dispatch.warn)
    finally:
        delivered = dispatch.close()
    return 130 if signal.SIGINT in signals else int(not (ended_well and delivered))


def _run_all(watches: list[Callable[[], None]], warn: Callable[[str], None]) -> bool:
    """Each on its own thread, so that one camera's failure leaves the others running."""
    ended_well = []

    def run(watch: Callable[[], None]) -> None:
        try:
            watch()
            ended_well.append(watch)
        except (InputError, OSError) as error:
            for line in describe(error).splitlines():
                warn(line)

    threads = [threading.Thread(target=run, args=(watch,)) for watch in watches]
    for thread in threads:
        thread.start()
    for thread in threads:
        while thread.is_alive():
            thread.join(POLL_S)  # on Windows, signals are heard only between waits
    return len(ended_well) == len(watches)
