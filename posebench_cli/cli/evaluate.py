from functools import partial
from typing import Any

import click

from posebench_cli.cli import console, options, scoring
from posebench_cli.findings import InputError


@click.command("eval", short_help="Score one submission.")
@click.argument("reference", metavar="REF", type=options.PATH)
@click.argument("submission", type=options.PATH)
@scoring.shared_options
@options.output("--output", "With --align, write the aligned submission.")
def command(reference: str, submission: str, **given: Any) -> None:
    """Score SUBMISSION by how far its poses move the projections of REF's 3D points.

    REF is a COLMAP or kapture folder, an NVM file or a pose list. SUBMISSION is any of these, or -
    for standard input; usually it has lines of `name qw qx qy qz tx ty tz`, world to camera.
    {scene} in both paths runs over every reference that fits.

    \b
    Examples:
      posebench eval ref/ poses.txt --queries night.txt --csv errors.csv
      posebench eval 'ref/{scene}_test.txt' 'est/{scene}.txt' --pose-thresholds 0.05/5
    """
    from posebench_cli.api.evaluation import evaluate
    from posebench_cli.cli import paths
    from posebench_cli.formats import pose_list
    from posebench_cli.output import documents
    from posebench_cli.pipeline import scenes
    from posebench_cli.records.pose_set import PoseSet

    ((label, path),) = paths.labelled([submission]).items()
    if given["output"] and scenes.is_pattern(reference):
        raise InputError("--output writes one scene's poses. Run it for each scene")
    run = scoring.Run(reference, {label: path}, given)
    result = evaluate(
        reference, path, queries=run.queries, settings=run.settings, runner=console.runner()
    )

    def aligned() -> str:
        poses = result.alignments[""][0].aligned
        assert isinstance(poses, PoseSet)
        return pose_list.write(poses)

    run.finish(result, {label: result}, partial(documents.evaluation, result), output=aligned)
