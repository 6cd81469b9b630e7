"""What `eval` and `compare` share: their options, and the way from a result to its outputs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from posebench_cli import settings
from posebench_cli.cli import console, effects, options
from posebench_cli.cli.sections import section, together
from posebench_cli.settings import DEFAULTS, Settings, spell_threshold
from posebench_cli.settings.choices import MARKS, MAX_DIGITS

if TYPE_CHECKING:
    from posebench_cli.output.tables.paper import Layout
    from posebench_cli.pipeline.assemble import Scoring
    from posebench_cli.pipeline.measure import Measurement

_what_to_score = section(
    "What to score",
    options.listed(
        "--thresholds",
        "PX,...",
        float,
        "10,20,50",
        f"In pixels.  [default: {','.join(map(spell_threshold, DEFAULTS.thresholds))}]",
    ),
    options.pose_thresholds,
    options.confidence_column,
    click.option(
        "--pixel-error",
        type=options.choice(*settings.PIXEL_ERRORS),
        help="Which of an image's two pixel errors is scored.  [default: max]",
    ),
    click.option(
        "--own-cameras", is_flag=True, help="Project each estimate through the submission's camera."
    ),
    click.option(
        "--only-submitted",
        is_flag=True,
        help="Leave out images with no line; by default they fail.",
    ),
    click.option(
        "--by-depth", is_flag=True, help="Also summarise the near, middle and far thirds."
    ),
    click.option(
        "--by",
        multiple=True,
        metavar="FILE:COLUMN[:EDGES]",
        help="Also summarise by a column of a table of images: each word, or thirds of the "
        "numbers, or bins at edges such as 0.2,0.5. Repeatable.",
    ),
)
_relative = section(
    "Trajectories and reconstructions",
    options.clocks,
    click.option(
        "--delta",
        metavar="N|Xm|Xs",
        help="The RPE compares poses this many apart, or so many metres or seconds along the "
        "reference, as in 1m or 1s.  [default: 1]",
    ),
    click.option(
        "--min-coverage",
        type=float,
        metavar="PERCENT",
        help="A run that covers less of the reference is lost, and fails the ATE, RPE and drift.  "
        f"[default: {DEFAULTS.min_coverage:g}]",
    ),
    click.option(
        "--over-runs",
        type=options.choice(*settings.OVER_RUNS),
        help="What sums up a method's runs. The median survives a lost one.  [default: mean]",
    ),
    click.option(
        "--pairs",
        type=options.choice(*settings.PAIR_THRESHOLDS),
        help="Also score the relative poses of all pairs, by this protocol.",
    ),
    options.listed("--pair-thresholds", "DEG,...", float, "3,5,30", "[default: the protocol's]"),
)
_alignment = section(
    "Alignment",
    options.align,
    click.option(
        "--align-on",
        type=options.PATH,
        metavar="FILE",
        help="Fit on these images, not the queries.",
    ),
    click.option(
        "--estimator", type=options.choice("auto", *settings.ESTIMATORS), help="[default: auto]"
    ),
    options.keep_outliers,
)
_error_bars = section(
    "Error bars",
    options.confidence,
    click.option(
        "--no-intervals", is_flag=True, help="Give bare numbers, without intervals or tests."
    ),
    click.option(
        "--uncertainty",
        is_flag=True,
        help="Also judge each image against its own reference's floor.",
    ),
    options.floor_method,
    options.resamples,
    options.seed,
)
style = click.option(
    "--format",
    "style",
    type=options.choice("table", "markdown", "latex"),
    default="table",
    help="For a terminal, a web page or a paper.  [default: table]",
)
printed_metrics = click.option(
    "--metrics",
    "printed",
    default="",
    metavar="METRIC,...",
    help="Print only these, as in reproj@10,ate_rmse.",
)
paper_options = together(
    click.option(
        "--sheet",
        type=options.PATH,
        metavar="FILE",
        help="Make the wide table with the rows of this CSV: their order, families, and numbers "
        "that are copied from other papers.",
    ),
    click.option(
        "--marks",
        type=options.choice(*MARKS),
        default="tests",
        help="Beside the best of a wide table, mark those not significantly worse, the second "
        "best, or none.  [default: tests]",
    ),
    click.option(
        "--digits",
        type=click.IntRange(0, MAX_DIGITS),
        metavar="N",
        help="The decimals of a wide table's scores.",
    ),
)
_table = section(
    "The printed table",
    style,
    click.option(
        "--wide", is_flag=True, help="As in a paper: a row a method, and a column a scene or group."
    ),
    printed_metrics,
    paper_options,
)
_outputs = section(
    "Other outputs",
    options.output("--csv", "Write a row for each image; - is standard output."),
    options.output("--summary-csv", "Write a row for each group and metric."),
    options.json,
    options.output(
        "--plot", "Draw accuracy against threshold, or a trajectory: .png, .pdf or .svg."
    ),
    options.output("--report", "Write one self-contained HTML page."),
    click.option(
        "--images",
        type=options.PATH,
        metavar="DIR",
        help="Photos to lay beneath the report's worst images.",
    ),
    options.summary_only,
    click.option(
        "--fail-under",
        multiple=True,
        metavar="[GROUP:]METRIC=PERCENT",
        help="Exit with 1 below this accuracy, as in reproj@10=60. The group is the "
        "headline's, unless you name one. Repeatable.",
    ),
    click.option(
        "--fail-over",
        multiple=True,
        metavar="[GROUP:]METRIC=VALUE",
        help="Exit with 1 above this error, as in ate_rmse=0.2 or median_position_error=5cm. A "
        "bare number is in the unit that the table prints. Repeatable.",
    ),
)
COMMON_OPTIONS = (
    "--benchmark",
    "--queries",
    "--convention",
    "--align",
    "--metrics",
    "--wide",
    "--format",
    "--csv",
    "--json",
    "--report",
)
shared_options = together(
    options.reading,
    _what_to_score,
    options.points,
    _relative,
    _alignment,
    _error_bars,
    _table,
    _outputs,
)

_OUTPUTS = ("csv", "summary_csv", "json", "plot", "report", "output")


def metric_names(typed: str, chosen: Settings) -> list[str]:
    from posebench_cli.metrics.families import metric_named

    words = typed.replace(",", " ").split()
    return list(dict.fromkeys(metric_named(word, chosen, "--metrics").name for word in words))


def layout_from(given: Mapping[str, Any]) -> Layout:
    from posebench_cli.formats import sheet
    from posebench_cli.output.tables.paper import Layout

    return Layout(
        sheet=None if given["sheet"] is None else sheet.read(Path(given["sheet"])),
        marks=given["marks"],
        digits=given["digits"],
        sort=given.get("sort", False),
    )


class Job:
    """Everything that can be refused is refused on construction, before the work starts."""

    def __init__(
        self, reference: str, submissions: Sequence[str], given: Mapping[str, Any]
    ) -> None:
        from posebench_cli.cli import gates, paths
        from posebench_cli.cli.destinations import Destinations
        from posebench_cli.pipeline import sources

        options.refuse_in_summary(given, "csv", "plot", "output", "images")
        chosen = options.settings_from(given)
        secret = given["summary_only"]
        effects.before_scoring(given, chosen)
        self._reference = reference
        self._given = given
        self._gates = [
            *(gates.parse(gates.UNDER, typed, chosen) for typed in given["fail_under"]),
            *(gates.parse(gates.OVER, typed, chosen) for typed in given["fail_over"]),
        ]
        self._is_wide = given["wide"] or given["sheet"] is not None
        effects.require(self._is_wide, "without --wide", "marks", "digits")
        self._printed = metric_names(given["printed"], chosen)
        self.settings = replace(
            chosen, metrics=[*self._printed, *(gate.metric for gate in self._gates)]
        )
        self.queries = paths.labelled(given["queries"], secret)
        others = sources.other_inputs(reference, self.queries, chosen)
        self.methods = paths.methods(submissions, others, secret)
        runs = [run for own in self.methods.values() for run in own]
        inputs = paths.input_files([reference, *runs, *self.queries.values()], chosen)
        inputs += paths.plain_files([given["sheet"]], beside=inputs)
        paths.require_folder(given["images"], "--images")
        paths.require_folder(given["depth"], "--depth")
        self._destinations = Destinations({name: given.get(name) for name in _OUTPUTS}, inputs)
        self._layout = layout_from(given)

    def score(self, **how_to_compare: Any) -> Scoring:
        from posebench_cli.api.evaluation import score

        methods: dict[str, Any] = self.methods
        scoring = score(
            self._reference,
            methods,
            queries=self.queries,
            settings=self.settings,
            runner=console.runner(),
            keep_points=bool(self._given["report"]),
            **how_to_compare,
        )
        self._refuse_what_the_inputs_forbid(scoring.measurement)
        return scoring

    def _refuse_what_the_inputs_forbid(self, measured: Measurement) -> None:
        effects.after_scoring(measured)
        if folder := self._given["images"]:
            from posebench_cli.pipeline import draw

            photos = draw.photo_files(folder, measured.scenes)
            lack = f"here: {folder} has no query's photo. Give the folder where the names start"
            effects.require(photos, lack, "images")
            self._destinations.protect(photos)

    def finish(self, scoring: Scoring, **more_outputs: Callable[[], str]) -> None:
        from posebench_cli.cli import gates
        from posebench_cli.output import documents, exports
        from posebench_cli.output.tables import scores
        from posebench_cli.pipeline import draw

        given = self._given
        result = scoring.scores

        def table() -> str:
            return scores.render(
                result,
                given["style"],
                self._printed,
                is_wide=self._is_wide,
                layout=self._layout,
                screen_width=console.screen_width(),
            )

        def plot() -> bytes:
            from posebench_cli.output.plots import figures, paper

            figure = partial(paper.scores, result, draw.for_plot(scoring))
            return figures.to_bytes(figure, self._destinations.plot_format)

        def report() -> str:
            from posebench_cli.output.report import page

            drawings = None if given["summary_only"] else draw.for_report(scoring, given["images"])
            return page.render(result, drawings, self._printed)

        failures = gates.failures(self._gates, result)
        if given.get("fail_if_worse"):
            failures += gates.losses(result)
        self._destinations.write(
            table,
            csv=lambda: exports.to_csv(result.images),
            summary_csv=lambda: exports.to_csv(result.summary),
            json=lambda: exports.to_json(documents.scores(result)),
            plot=plot,
            report=report,
            **more_outputs,
        )
        console.warn(result.warnings)
        for failure in failures:
            console.tell(failure)
        if failures:
            raise click.exceptions.Exit(1)
