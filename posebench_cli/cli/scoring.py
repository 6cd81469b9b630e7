"""What `eval` and `compare` share: their options, and the way from a result to its outputs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from posebench_cli import settings
from posebench_cli.cli import console, options
from posebench_cli.cli.destinations import Destinations
from posebench_cli.findings import InputError

if TYPE_CHECKING:
    from posebench_cli.api.comparison import Comparison
    from posebench_cli.api.evaluation import Evaluation

shared_options = options.together(
    options.queries,
    options.thresholds,
    options.pose_thresholds,
    click.option(
        "--only-submitted",
        is_flag=True,
        help="Leave out images with no line; by default they fail.",
    ),
    click.option(
        "--points",
        type=options.choice(*settings.POINT_SOURCES),
        help="Project the points that an image observes, or all that fall inside it.  "
        "[default: observed]",
    ),
    options.convention,
    click.option(
        "--by-depth", is_flag=True, help="Also summarise the near, middle and far thirds."
    ),
    click.option(
        "--uncertainty",
        is_flag=True,
        help="Also judge each image against its own reference's floor.",
    ),
    options.floor_method,
    click.option(
        "--align",
        type=options.choice(*settings.ALIGN_MODELS),
        help="Move the submission into the reference's frame first.",
    ),
    click.option(
        "--estimator",
        type=options.choice("auto", *settings.ESTIMATORS),
        help="For --align.  [default: auto]",
    ),
    options.keep_outliers,
    options.seed,
    options.resamples,
    options.confidence,
    click.option(
        "--format",
        "style",
        type=options.choice("table", "markdown", "latex"),
        default="table",
        show_default=True,
        help="Of the printed table.",
    ),
    click.option(
        "--metrics",
        default="",
        metavar="METRIC,...",
        help="Print only these, as in reproj@10,auc@100.",
    ),
    options.output("--csv", "Write a row for each image; - is standard output."),
    options.output("--summary-csv", "Write a row for each group and metric."),
    options.json,
    options.output("--plot", "Draw accuracy against threshold: .png, .pdf or .svg."),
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
        help="Exit with 1 below this accuracy, as in reproj@10=60. Repeatable.",
    ),
)

_OUTPUTS = ("csv", "summary_csv", "json", "plot", "report", "output")
_ONLY_WITH = {
    "images": "report",
    "method": "uncertainty",
    "fixed_points": "uncertainty",
    "estimator": "align",
    "keep_outliers": "align",
    "output": "align",
}


class Run:
    """Everything that can be refused is refused on construction, before the work starts."""

    def __init__(
        self, reference: str, submissions: Mapping[str, str], given: Mapping[str, Any]
    ) -> None:
        from posebench_cli.cli import gates, paths
        from posebench_cli.pipeline.summarise import metric_named

        for name, needed in _ONLY_WITH.items():
            if given.get(name) and not given[needed]:
                raise InputError(f"--{name.replace('_', '-')} has no effect without --{needed}")
        options.refuse_rows_in_summary(given)
        self._given, self._label = given, next(iter(submissions))
        self.settings, self.queries = options.settings_from(given), paths.labelled(given["queries"])
        self._gates = [gates.parse(typed, self.settings) for typed in given["fail_under"]]
        wanted = given["metrics"].replace(",", " ").split()
        self._metrics = [metric_named(name, self.settings, "--metrics").name for name in wanted]
        inputs = paths.input_files([reference, *submissions.values(), *self.queries.values()])
        inputs += paths.photos_among(given["images"], given["plot"])
        self._destinations = Destinations({name: given.get(name) for name in _OUTPUTS}, inputs)

    def finish(
        self,
        result: Evaluation | Comparison,
        by_label: Mapping[str, Evaluation],
        document: Callable[[bool], Mapping[str, Any]],
        **more_outputs: Callable[[], str],
    ) -> None:
        from posebench_cli.cli import gates
        from posebench_cli.output import documents, exports
        from posebench_cli.output.tables import scores

        summary_only, photos = self._given["summary_only"], self._given["images"]

        def plot() -> bytes:
            from posebench_cli.output.plots import figures, paper

            return figures.to_bytes(
                partial(paper.accuracy, by_label), self._destinations.plot_format
            )

        def report() -> str:
            from posebench_cli.output.report import page

            return page.render(result, self._label, Path(photos) if photos else None, summary_only)

        failures = gates.failures(self._gates, by_label)
        self._destinations.write(
            lambda: scores.render(result, self._given["style"], self._metrics, summary_only),
            csv=lambda: exports.to_csv(result.images),
            summary_csv=lambda: exports.to_csv(result.summary),
            json=lambda: exports.to_json(document(summary_only)),
            plot=plot,
            report=report,
            **more_outputs,
        )
        console.warn(documents.without_names(result.warnings, summary_only))
        for failure in failures:
            console.tell(failure)
        if failures:
            raise click.exceptions.Exit(1)
