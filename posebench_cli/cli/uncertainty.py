from functools import partial
from typing import Any

import click

from posebench_cli.cli import console, ineffective_options, options, sections


@click.command(
    "uncertainty", cls=sections.Command, short_help="Say how well each reference pose is known."
)
@click.argument("reference", metavar="REF", type=options.PATH)
@sections.section("What to read", options.queries, options.scenes)
@sections.section("The floors", options.floor_method, options.resamples, options.seed)
@sections.section(
    "Outputs",
    options.output(
        "--csv", "Write a row for each image, with its covariances; - is standard output."
    ),
    options.output("--summary-csv", "Write the quantiles of each group."),
    options.json,
    options.output("--plot", "Draw the floors, and where the model is weak: .png, .pdf or .svg."),
    options.summary_only,
)
def command(reference: str, **given: Any) -> None:
    """Resample the observations in the model REF, and report each pose's uncertainty.

    An image's floor is the maximum reprojection difference that a perfect method could still
    score by chance (95th percentile). Thresholds below it measure the reference. The fixed-map
    floor is for a localiser that works in REF's own map. The bundle floor, an estimate, is for
    poses that were made without that map.

    \b
    Example:
      posebench uncertainty ref/ --csv floors.csv
    """
    from posebench_cli.api.uncertainty import reference_uncertainty
    from posebench_cli.cli import paths
    from posebench_cli.cli.destinations import Destinations
    from posebench_cli.output import export_contents, exports
    from posebench_cli.output.tables import floors as listing

    def plot() -> bytes:
        from posebench_cli.output.plots import figures, floors

        return figures.to_bytes(partial(floors.figure, result), destinations.plot_format)

    with paths.hidden(reference, [], given):
        options.refuse_in_summary(given, "csv")
        settings = options.settings_from(given)
        queries = paths.labelled(given["queries"], settings.summary_only)
        outputs = {name: given[name] for name in ("csv", "summary_csv", "json", "plot")}
        destinations = Destinations(
            outputs, paths.input_files([reference, *queries.values()], settings)
        )
        result = reference_uncertainty(
            reference, queries=queries, settings=settings, runner=console.runner()
        )
        ineffective_options.after_floors(
            has_floors=result.counts["no_floor"] < result.counts["queries"]
        )
        destinations.write(
            lambda: listing.render(result),
            csv=lambda: exports.to_csv(export_contents.uncertainty_rows(result)),
            summary_csv=lambda: exports.to_csv(result.summary),
            json=lambda: exports.to_json(export_contents.uncertainty(result)),
            plot=plot,
        )
    console.warn(result.warnings)
