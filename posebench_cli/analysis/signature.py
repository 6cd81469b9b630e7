"""The line that says what was scored against, and how."""

import re
from collections.abc import Collection

from posebench_cli import digest
from posebench_cli.analysis.groups import Groups
from posebench_cli.errors.method import Errors
from posebench_cli.errors.words import STEPS
from posebench_cli.metrics.families import FAMILIES
from posebench_cli.settings import Settings, spell_threshold

_NO_POINTS = "points:none"


def signature(methods: Collection[Errors], groups: Groups, settings: Settings) -> str:
    """`groups` spans all the scenes."""
    fullest = max(methods, key=lambda errors: len(errors.layouts))
    table = fullest.runs[0].table
    layouts = groups.layouts
    fields = [
        "px:" + ",".join(map(spell_threshold, settings.thresholds)),
        "pose:" + ",".join(spell_threshold(*pair) for pair in settings.pose_thresholds),
        *(field for family in FAMILIES for field in family.signature(table, settings)),
    ]
    if fullest.is_trajectory and _NO_POINTS in fields:
        fields = [field for field in fields if not field.startswith(("px:", _NO_POINTS))]
    steps = {each for errors in methods for own in steps_by_scene(errors).values() for each in own}
    if steps and not settings.summary_only:
        fields.append(f"steps:{digest.of(*sorted(steps))}")
    if any(layout.is_timed for layout in layouts):
        fields.append(f"time:{settings.max_time_diff:.15g},{settings.time_offset:+.15g}")
    fields += ["by:" + re.sub(r"[^\w.-]+", "_", title) for title in fullest.edges]
    of_reference = digest.of(*(layout.digest for layout in layouts), *groups.attribute_digests)
    return settings.signature(of_reference, sum(map(len, layouts)), fields)


def steps_by_scene(errors: Errors) -> dict[str, list[str]]:
    """The digests of its runs' RPE steps, in each scene where a run has any.

    Where all its runs have the same steps, their number does not matter, so they have one digest.
    """
    found = {}
    for index, layout in enumerate(errors.layouts):
        having = [run for run in errors.runs if STEPS in run.table and len(run.rows(index))]
        digests = (run.table[STEPS][run.starts[index]] for run in having)
        if own := sorted(each for each in digests if isinstance(each, str) and each):
            found[layout.name] = own[:1] if own[0] == own[-1] else own
    return found
