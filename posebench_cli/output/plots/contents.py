"""What the options of a table mean for its figure: the groups, the unit and the methods' order."""

from collections.abc import Sequence

from posebench_cli.analysis import charts
from posebench_cli.output.tables import sheet_headings, sheet_rows, wide, wide_columns
from posebench_cli.output.tables.wide_table import Layout
from posebench_cli.records.sheet import Sheet
from posebench_cli.results.charts import Charts
from posebench_cli.results.references import Reference


def of(references: Sequence[Reference], layout: Layout) -> Charts:
    subjects = [
        charts.Subject(
            scores=wide.in_unit(reference, layout.unit).scores,
            title=reference.title if len(references) > 1 else "",
            named_groups=_named_groups(reference, layout),
            labels=reference.scores.methods,
        )
        for reference in references
    ]
    return charts.for_plot(subjects, sheet_order(references, layout.sheet))


def sheet_order(references: Sequence[Reference], sheet: Sheet | None) -> list[str]:
    """Copied rows count too, so that scoring one of them changes no other method's colour."""
    if sheet is None:
        return []
    scored = dict.fromkeys(label for each in references for label in each.scores.methods)
    return list(sheet_rows.by_label(sheet, sheet_headings.matched(sheet, references), scored))


def _named_groups(reference: Reference, layout: Layout) -> dict[str, str]:
    """Each with the title that the user gave it, or with none."""
    if not layout.groups:
        return {}
    scores = reference.scores
    titles = wide_columns.named_groups(scores, layout.groups)
    return {
        group: "" if title == wide_columns.title_of(scores, group) else title
        for group, title in titles.items()
    }
