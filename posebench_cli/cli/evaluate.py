from typing import Any

import click

from posebench_cli.cli import console, gates, options, scoring_options, sections
from posebench_cli.cli.job import Job
from posebench_cli.findings import Code, Finding, InputError


@click.command(
    "eval",
    cls=sections.Command,
    common=(*scoring_options.COMMON_OPTIONS, "--pairs", "--fail-under"),
    short_help="Score one method.",
)
@click.argument("reference", metavar="REF", type=options.PATH)
@click.argument(
    "submissions", metavar="[LABEL=]SUBMISSION...", type=options.PATH, nargs=-1, required=True
)
@scoring_options.shared_options
@sections.section(
    "Other outputs", options.output("--output", "With --align, write the aligned submission.")
)
@gates.options_for_one_method
def command(reference: str, submissions: tuple[str, ...], **given: Any) -> None:
    """Score SUBMISSION against REF: how far its poses move the projections of 3D points, and how
    far they lie from the reference's.

    Each is a pose list, a model, a trajectory or a dataset's folder; - is standard input. A list
    usually has lines of `name qw qx qy qz tx ty tz`, world to camera. {scene} in both paths runs
    over every reference that fits. A quoted glob, or a label given twice, is several runs of the
    method.

    \b
    Examples:
      posebench eval ref/ poses.txt --queries night.txt --csv errors.csv
      posebench eval '7scenes/{scene}' 'out/{scene}.txt' --benchmark 7scenes
      posebench eval groundtruth.txt slam.txt --align rigid
      posebench eval ref/ sparse/ --pairs vggt --align sim3
    """
    from posebench_cli.cli import paths
    from posebench_cli.formats import writers
    from posebench_cli.records.pose_set import PoseSet
    from posebench_cli.scoring.load import scenes

    def aligned() -> str:
        poses = scored.measurement.methods[0][0].fits[0].alignment.aligned
        assert isinstance(poses, PoseSet)
        if poses.confidences is not None and writers.style_of(poses) == "kitti":
            loss = "--output has the poses alone: KITTI's format has no room for a confidence"
            console.warn([Finding(Code.NOT_WRITTEN, loss)])
        return writers.write(poses)

    with paths.hidden(reference, submissions, given):
        job = Job(reference, submissions, given)
        runs, *other_methods = job.methods.values()
        if other_methods:
            raise InputError(
                "eval scores one method. Use compare for several; for runs of one, quote the glob "
                "or give each file the same LABEL="
            )
        if given["output"] and (scenes.is_pattern(reference) or len(runs) > 1):
            raise InputError("--output writes the poses of one scene and one run. Call it for each")
        scored = job.score()
        job.finish(scored, output=aligned)
