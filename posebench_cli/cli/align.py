from functools import partial
from typing import Any

import click

from posebench_cli.cli import console, options
from posebench_cli.cli.destinations import Destinations
from posebench_cli.settings import ALIGN_MODELS, ESTIMATORS


@click.command("align", short_help="Find the transform between two frames, with error bars.")
@click.argument("reference", metavar="REF", type=options.PATH)
@click.argument("submission", type=options.PATH)
@click.option(
    "--point-pairs",
    is_flag=True,
    help="Both inputs are lists of `name x y z`, perhaps followed by `cxx cxy cxz cyy cyz czz`.",
)
@click.option(
    "--model",
    "align",
    type=options.choice(*ALIGN_MODELS),
    default="sim3",
    show_default=True,
    help="sim3 also fits a scale.",
)
@click.option(
    "--estimator",
    type=options.choice("auto", *ESTIMATORS, "all"),
    default="auto",
    show_default=True,
    help="svd: least squares on positions. heiv: positions weighted by their covariances. "
    "pose: positions and orientations. all: each that applies, side by side.",
)
@options.keep_outliers
@options.queries
@options.convention
@options.seed
@options.resamples
@options.confidence
@options.output(
    "--output", "Write SUBMISSION, moved into the reference's frame; - is standard output."
)
@options.output("--csv", "Write each corrected point, with its covariance.")
@options.output("--summary-csv", "Write each parameter, with its interval.")
@options.json
@options.output("--plot", "Draw the aligned pairs and the error bars: .png, .pdf or .svg.")
def command(reference: str, submission: str, point_pairs: bool, **given: Any) -> None:
    """Estimate x_ref = scale * R * x + translation from the cameras that both inputs name.

    \b
    Examples:
      posebench align ref/ slam.txt --output aligned.txt
      posebench align --point-pairs before.txt after.txt --model rigid --estimator all
    """
    if point_pairs and (given["queries"] or given["convention"]):
        raise click.UsageError("--queries and --convention are for cameras, not --point-pairs")
    from posebench_cli.api.alignment import align, align_points
    from posebench_cli.cli import paths
    from posebench_cli.formats import point_list, pose_list
    from posebench_cli.output import documents, exports
    from posebench_cli.output.tables import listings
    from posebench_cli.records.lists import PointSet

    settings, queries = options.settings_from(given), paths.labelled(given["queries"])
    outputs = {name: given[name] for name in ("output", "csv", "summary_csv", "json", "plot")}
    destinations = Destinations(
        outputs, paths.input_files([reference, submission, *queries.values()])
    )
    if point_pairs:
        result = align_points(reference, submission, settings=settings)
    else:
        result = align(reference, submission, queries=queries, settings=settings)
    moved = result.aligned

    def plot() -> bytes:
        from posebench_cli.output.plots import figures, paper

        return figures.to_bytes(partial(paper.alignment, result), destinations.plot_format)

    destinations.write(
        lambda: listings.alignment(result),
        output=lambda: (
            point_list.write(moved) if isinstance(moved, PointSet) else pose_list.write(moved)
        ),
        csv=lambda: exports.to_csv(documents.corrected_point_rows(result)),
        summary_csv=lambda: exports.to_csv(documents.parameter_rows(result)),
        json=lambda: exports.to_json(documents.alignment(result)),
        plot=plot,
    )
    console.warn(result.warnings)
