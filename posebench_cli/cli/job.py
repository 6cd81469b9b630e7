"""The way of `eval` and `compare` from their arguments to their outputs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from posebench_cli.cli import console, gates, ineffective_options, options

if TYPE_CHECKING:
    from posebench_cli.output.tables.wide_table import Layout
    from posebench_cli.scoring.measure.measurement import Measurement, Scoring

_OUTPUTS = ("csv", "summary_csv", "json", "plot", "report", "output")


def layout_from(given: Mapping[str, Any]) -> Layout:
    from posebench_cli.formats.tables import sheet
    from posebench_cli.output.tables.wide_table import Layout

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
        from posebench_cli.cli import paths
        from posebench_cli.cli.destinations import Destinations
        from posebench_cli.metrics.families import listed_metrics
        from posebench_cli.scoring.load import sources

        options.refuse_in_summary(given, "csv", "plot", "output", "images")
        chosen = options.settings_from(given)
        secret = given["summary_only"]
        ineffective_options.before_scoring(given, chosen)
        self._reference = reference
        self._given = given
        self._gates = gates.parse(given, chosen)
        self._is_wide = given["wide"] or given["sheet"] is not None
        ineffective_options.require(self._is_wide, "without --wide", "marks", "digits")
        self._printed = listed_metrics(given["printed"], chosen)
        self.settings = replace(chosen, metrics=[*self._printed, *self._gates.metrics])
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
        from posebench_cli.analysis.shown_metrics import shows_absolute_errors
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
        lack = "with --pairs alone, whose report shows no single image. Add --align"
        ineffective_options.require(shows_absolute_errors(scoring.scores), lack, "images")
        return scoring

    def _refuse_what_the_inputs_forbid(self, measured: Measurement) -> None:
        ineffective_options.after_scoring(measured)
        if folder := self._given["images"]:
            from posebench_cli.report_data import prepare

            photos = prepare.photo_files(folder, measured.scenes)
            lack = f"here: {folder} has no query's photo. Give the folder where the names start"
            ineffective_options.require(photos, lack, "images")
            self._destinations.protect(photos)

    def finish(self, scoring: Scoring, **more_outputs: Callable[[], str]) -> None:
        from posebench_cli.output import export_contents, exports, remarks
        from posebench_cli.output.plots import contents
        from posebench_cli.output.tables import scores, wide, wide_verdict
        from posebench_cli.report_data import prepare
        from posebench_cli.results.references import Reference

        given = self._given
        result = scoring.scores
        references = [Reference(scores=result)]

        def table() -> str:
            return scores.render(
                result,
                given["style"],
                self._printed,
                is_wide=self._is_wide,
                layout=self._layout,
                screen_width=console.screen_width(),
            )

        def document() -> export_contents.Document:
            found = export_contents.scores(result)
            if self._layout.sheet and result.is_comparison:
                printed = wide.build(references, self._printed, self._layout)
                found |= wide_verdict.conclusion(printed, printed.blocks[0])._asdict()
            return found

        def plot() -> bytes:
            from posebench_cli.output.plots import figures, paper

            figure = partial(paper.scores, contents.of(references, self._layout))
            return figures.to_bytes(figure, self._destinations.plot_format)

        def report() -> str:
            from posebench_cli.output.report import page

            drawings = None
            if not given["summary_only"]:
                order = contents.sheet_order(references, self._layout.sheet)
                drawings = prepare.for_report(scoring, given["images"], console.runner(), order)
            return page.render(result, drawings, self._printed)

        outcomes = gates.judge(self._gates, result)
        self._destinations.write(
            table,
            csv=lambda: exports.to_csv(result.images),
            summary_csv=lambda: exports.to_csv(result.summary),
            json=lambda: exports.to_json(document()),
            plot=plot,
            report=report,
            **more_outputs,
        )
        # These have the errors that the table leaves out, and no place for a warning.
        has_csv = given["csv"] or given["summary_csv"]
        console.warn(result.warnings if has_csv else remarks.warnings(result))
        gates.announce(outcomes)
