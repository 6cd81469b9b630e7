from dataclasses import replace
from pathlib import Path

import pytest

from posebench_cli import Settings, compare, evaluate
from posebench_cli.output import remarks
from tests.support import posebench

pytestmark = pytest.mark.usefixtures("sample")
TRUTH = "drive/truth.txt"
RUN = "drive/run1.txt"


def lines_of(path):
    return [line for line in Path(path).read_text().splitlines() if not line.startswith("#")]


def test_an_alignment_on_the_first_pose_is_no_fit():
    result = evaluate(TRUTH, RUN, settings=Settings(align="first"))
    assert "Aligned before scoring, on the first pose." in remarks.context(result)


def test_a_note_on_all_methods_is_printed_once():
    result = replace(compare(TRUTH, {"a": RUN, "b": RUN}), shared_notes=["Of all."])
    assert [result.table(wide=wide).count("Of all.") for wide in (False, True)] == [1, 1]


def test_the_remark_on_shared_steps_has_no_label():
    Path("sparse.txt").write_text("\n".join(lines_of(RUN)[::2]))
    result = compare(TRUTH, {"dense": RUN, "sparse": "sparse.txt"})
    (remark,) = (line for line in remarks.context(result) if "shared steps" in line)
    assert remark.startswith("The methods")


@pytest.mark.parametrize("secrecy", ["", "--summary-only"])
def test_positions_alone_come_with_the_reason_for_their_zero(secrecy):
    Path("positions.txt").write_text("\n".join(" ".join(x.split()[:4]) for x in lines_of(TRUTH)))
    note = "so the pose accuracies there are 0 %"
    assert note in posebench(f"eval {TRUTH} positions.txt {secrecy}").stdout
    assert note not in posebench(f"eval {TRUTH} {RUN} {secrecy}").stdout


@pytest.mark.parametrize(
    ("settings", "is_told"),
    [({}, False), ({"metrics": ["auc@100"]}, True), ({"thresholds": [3]}, True)],
)
def test_a_trajectory_hears_of_pixel_metrics_only_on_request(settings, is_told):
    notes = evaluate(TRUTH, RUN, settings=Settings(**settings)).notes
    assert any(note.startswith("No pixel metrics") for note in notes) == is_told
