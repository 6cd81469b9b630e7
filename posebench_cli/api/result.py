"""The result of `evaluate` and `compare`, which can print itself and be read back."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path

from posebench_cli.findings import InputError, a_few, shorten
from posebench_cli.formats.tables import sheet as sheets
from posebench_cli.metrics.families import listed_metrics, metric_named, only_on_request
from posebench_cli.output import export_contents, exports, text, verdicts
from posebench_cli.output.tables import html, wide_text
from posebench_cli.output.tables import scores as tables
from posebench_cli.output.tables import wide as wide_tables
from posebench_cli.output.tables.wide_table import Layout
from posebench_cli.records.sheet import Sheet
from posebench_cli.results.references import Reference
from posebench_cli.results.scores import Method, Scores
from posebench_cli.settings import PathLike
from posebench_cli.stored import reading

_FORMATS = ("table", "markdown", "latex", "html")
_LONGEST_HEADLINE = 400


class Evaluation(Scores):
    """The scores of one to n methods, as the library returns them."""

    @classmethod
    def of(cls, scores: Scores) -> Evaluation:
        """Users may edit `images`, so it must not share its arrays with the errors."""
        given = {field.name: getattr(scores, field.name) for field in fields(scores)}
        given["methods"] = {
            label: replace(method, images=method.images.copy())
            for label, method in scores.methods.items()
        }
        return cls(**given)

    @property
    def evaluations(self) -> dict[str, Evaluation]:
        """Each method by itself: the best first or, with a baseline, as they were given."""
        return {
            method.label: replace(
                self,
                methods={method.label: method},
                ranked=[method.label],
                baseline=None,
                is_comparison=False,
                pairs=self.pairs.iloc[:0],
                disagreements=(),
                shared_warnings=(),
            )
            for method in self.shown
        }

    @property
    def group_counts(self) -> Mapping[str, Mapping[str, int]]:
        """The only method's queries, and its missing and invalid lines, in each group."""
        return self._only_method("Use methods[label].group_counts").group_counts

    @property
    def coverage_percent(self) -> float | None:
        """The share of the reference's duration that the only method's trajectory covers."""
        return self._only_method("Use methods[label].coverage_percent").coverage_percent

    @property
    def verdict(self) -> str:
        """The sentence that sums up."""
        return verdicts.verdict(self)

    def value(self, metric: str, group: str | None = None, method: str | None = None) -> float:
        """One number of the summary, by default for the headline's group. It may be a KeyError."""
        if method is None:
            chosen = self._only_method("Name one with method=")
        elif method in self.methods:
            chosen = self.methods[method]
        else:
            raise KeyError(f"no method is called {method!r}; there are {self._labels}")
        try:
            name = metric_named(metric, self.settings, "value").name
        except InputError:
            name = metric  # The KeyError then lists the metrics that this result has.
        return chosen.value(name, self.headline_group if group is None else group)

    def table(
        self,
        format: str = "table",
        wide: bool = False,
        metrics: Sequence[str] | None = None,
        *,
        sheet: PathLike | None = None,
        marks: str | None = None,
        digits: int | None = None,
        sort: bool = False,
        caption: str | None = None,
        label: str | None = None,
        groups: Sequence[str] | None = None,
        unit: str | None = None,
    ) -> str:
        """The text that the commands print with the options of these names.

        A sheet makes the table wide, and so does whatever only `posebench table` takes.
        """
        if format not in _FORMATS:
            raise InputError(f"--format takes {', '.join(_FORMATS)}; not {shorten(repr(format))}")
        if wide not in (True, False):
            raise InputError(f"wide takes True or False, not {shorten(repr(wide))}")
        names = self._metric_names(metrics or ())
        layout = Layout(
            sheet=_sheet(sheet),
            marks="tests" if marks is None else marks,
            digits=digits,
            sort=sort,
            caption=caption,
            label=label,
            groups=groups,
            unit=unit,
        )
        if wide or format == "html" or any((sheet, sort, caption, label, groups, unit)):
            table = wide_tables.build([Reference(scores=self)], names, layout)
            return wide_text.render(table, format)
        if marks is not None or digits is not None:
            option = "--digits" if marks is None else "--marks"
            raise InputError(f"{option} has no effect without --wide")
        return tables.render(self, format, names)

    def to_json(self) -> str:
        """The text that `--json` writes."""
        return "".join(exports.to_json(export_contents.scores(self)))

    def __repr__(self) -> str:
        headline = text.printable(verdicts.verdict(self))
        return f"<Evaluation: {shorten(headline, _LONGEST_HEADLINE)}>"

    def _repr_html_(self) -> str:
        return html.notebook(self)

    @property
    def _labels(self) -> str:
        return a_few(list(self.methods), 10)

    def _only_method(self, remedy: str) -> Method:
        if len(self.methods) > 1:
            raise InputError(f"this result has several methods: {self._labels}. {remedy}")
        return self.first

    def _metric_names(self, typed: Sequence[str]) -> list[str]:
        entries = [typed] if isinstance(typed, str) else typed
        if not isinstance(entries, Sequence) or not all(isinstance(x, str) for x in entries):
            raise InputError(f"--metrics takes a list of names, not {shorten(repr(typed))}")
        names = listed_metrics(" ".join(entries), self.settings)

        # The command would measure these for the table. Here it is too late for that.
        unmeasured = only_on_request(self.settings, self.is_trajectory)
        unmeasured -= {metric.name for metric in self.metrics}
        unmeasured -= set(self.settings.metrics)
        for name in names:
            if name in unmeasured:
                raise InputError(
                    f"--metrics: {name} was not measured. Score with Settings(metrics=[{name!r}])"
                )
        return names


Comparison = Evaluation


def _sheet(path: PathLike | None) -> Sheet | None:
    if not isinstance(path, str | os.PathLike | None):
        raise InputError(f"--sheet takes a path, not {shorten(repr(path))}")
    return None if path is None else sheets.read(Path(path))


def read_result(path: PathLike, *, images: bool = True) -> Evaluation:
    """Read what `--json` of `eval` or `compare` wrote. `images=False` skips the images' rows."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"read_result takes a path, not {shorten(repr(path))}")
    return Evaluation.of(reading.read(Path(path), with_images=images))
