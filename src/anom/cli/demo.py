from pathlib import Path

import click

from anom.cli import options
from anom.cli.results import show_result
from anom.cli.terminal import progress_bars, say
from anom.common import forms, guard, phrases


@click.command("demo", short_help="Make footage, find what was planted in it, and write reports.")
@click.option(
    "-o", "--output", type=options.FOLDER, default="anom-demo", show_default=True, help="The folder to write to."
)
def command(output: Path) -> int:
    """Make footage of a walkway and a junction, learn each, and find the incidents that were planted."""
    from anom.outputs.result import output_files
    from anom.synthetic.demo import SCENES, is_found, make_footage

    all_found = True
    for kind in SCENES:
        folder, detector = output / kind, options.new_detector(kind, paper=False)
        results = output_files(folder, report=True, movements=detector.pipeline_type.counts)
        guard.require_writable(results | {folder / "model.anom": forms.MODEL})
        with progress_bars() as progress:
            progress(f"making {kind} footage", 0, None)
            normal, eventful, planted = make_footage(kind, folder)
            progress(f"making {kind} footage", 1, 1)
            detector.fit(normal, progress=progress)
            detector.save(folder / "model.anom")
            result = detector.detect(eventful, progress=progress)
            result.save(folder)
        show_result(result, folder / "report.html")
        found = sum(is_found(incident, result.events) for incident in planted)
        say(f"Found {found} of {phrases.counted(len(planted), 'planted incident')}.", "")
        all_found &= found == len(planted)
    return int(not all_found)
