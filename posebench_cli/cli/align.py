from functools import partial
from typing import Any

import click

from posebench_cli.cli import console, ineffective_options, options, sections
from posebench_cli.findings import InputError
from posebench_cli.settings import ALIGN_MODELS, ESTIMATORS


@click.command(
    "align",
    cls=sections.Command,
    common=("--queries", "--point-pairs", "--model", "--estimator", "--output", "--json"),
    short_help="Find the transform between two frames, with error bars.",
)
@click.argument("reference", metavar="REF", type=options.PATH)
@click.argument("submission", type=options.PATH)
@options.reading
@sections.section(
    "What to read",
    options.clocks,
    options.interpolate,
    click.option(
        "--point-pairs",
        is_flag=True,
        help="Both inputs are lists of `name x y z`, perhaps with `cxx cxy cxz cyy cyz czz`.",
    ),
)
@sections.section(
    "The fit",
    click.option(
        "--model",
        "align",
        type=options.choice(*ALIGN_MODELS),
        default="sim3",
        show_default=True,
        help=options.MODELS_HELP,
    ),
    click.option(
        "--estimator",
        type=options.choice("auto", *ESTIMATORS, "all"),
        default="auto",
        show_default=True,
        help="svd: least squares on positions. heiv: positions weighted by their covariances. "
        "pose: positions and orientations. all: each that applies, side by side.",
    ),
    options.keep_outliers,
)
@sections.section(
    "Error bars", options.confidence, options.independent, options.resamples, options.seed
)
@sections.section(
    "Outputs",
    options.output(
        "--output", "Write SUBMISSION, moved into the reference's frame; - is standard output."
    ),
    options.output("--csv", "Write each corrected point, with its covariance."),
    options.output("--summary-csv", "Write each parameter, with its interval."),
    options.json,
    options.output("--plot", "Draw the aligned pairs and the error bars: .png, .pdf or .svg."),
)
def command(reference: str, submission: str, point_pairs: bool, **given: Any) -> None:
    """Estimate x_ref = scale * R * x + translation from the cameras that both inputs name.

    \b
    Examples:
      posebench align ref/ slam.txt --output aligned.txt
      posebench align --point-pairs a.txt b.txt --model rigid --estimator all
    """
    ineffective_options.before_alignment(point_pairs)
    from posebench_cli.api.alignment import align_points, align_scenes
    from posebench_cli.cli import paths
    from posebench_cli.cli.destinations import Destinations
    from posebench_cli.formats import writers
    from posebench_cli.formats.lists import point_list
    from posebench_cli.output import export_contents, exports
    from posebench_cli.output.tables import check_and_align
    from posebench_cli.records.lists import PointSet
    from posebench_cli.scoring.load import scenes

    if scenes.is_pattern(reference) and (given["output"] or given["plot"] or point_pairs):
        raise InputError("--output, --plot and --point-pairs take one scene. Call it for each")
    settings = options.settings_from(given)
    queries = paths.labelled(given["queries"])
    outputs = {name: given[name] for name in ("output", "csv", "summary_csv", "json", "plot")}
    destinations = Destinations(
        outputs, paths.input_files([reference, submission, *queries.values()], settings)
    )
    if point_pairs:
        results = {"": align_points(reference, submission, settings=settings)}
    else:
        results = align_scenes(reference, submission, queries=queries, settings=settings)
    ineffective_options.after_alignment(results.values())

    def moved() -> str:
        aligned = results[""].aligned
        if isinstance(aligned, PointSet):
            return point_list.write(aligned)
        return writers.write(aligned)

    def plot() -> bytes:
        from posebench_cli.output.plots import alignment, figures

        return figures.to_bytes(partial(alignment.figure, results[""]), destinations.plot_format)

    destinations.write(
        lambda: check_and_align.alignments(results),
        output=moved,
        csv=lambda: exports.to_csv(
            export_contents.rows_by_scene(export_contents.corrected_point_rows, results)
        ),
        summary_csv=lambda: exports.to_csv(
            export_contents.rows_by_scene(export_contents.parameter_rows, results)
        ),
        json=lambda: exports.to_json(export_contents.alignments(results)),
        plot=plot,
    )
    console.warn(warning for result in results.values() for warning in result.warnings)
