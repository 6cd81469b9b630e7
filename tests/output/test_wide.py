"""The wide table with a sheet, and its marks and digits."""

import re
import shutil
from pathlib import Path

import pytest

from posebench_cli import InputError, Settings, evaluate
from posebench_cli.output.verdicts import verdict
from tests import drives
from tests.output.test_tables import HOSTILE, SCENES, cells, compiled, over_scenes
from tests.support import SAMPLE, posebench, shifted

POSITION = ["median_position_error"]
ABSENT = "\u2013"


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    """In cm, far has 3.0 and 6.0, and near has 1.24 and 2.48."""
    methods = {"far": 0.03, "near": 0.0124}
    scenes = ["chess", "redkitchen"]
    return over_scenes(tmp_path_factory.mktemp("scenes"), scenes, methods, benchmark="7scenes")


@pytest.fixture
def table(result, tmp_path):
    def made(content, style="table", **options):
        (tmp_path / "sheet.csv").write_text(content, "utf-8")
        return result.table(style, sheet=tmp_path / "sheet.csv", **options)

    return made


@pytest.fixture
def positions(table):
    """The table of the position errors, from a sheet whose every row is given that metric."""

    def made(content, style="table", **options):
        head, *body = content.splitlines()
        lines = [f"metric,{head}", *(f"{POSITION[0]},{line}" for line in body)]
        return table("\n".join(lines), style, metrics=POSITION, **options)

    return made


def rows(text):
    return [cells(line) for line in text.split("\n\n")[0].splitlines() if line[0] != "-"]


def test_the_sheet_gives_the_order_the_texts_and_the_average(positions):
    text = positions("method,Size,CHESS,redkitchen\nNEAR,4 MB,,-\nOld,,2,1.5\n")
    assert rows(text) == [
        ["Method", "Chess", "Kitchen", "Average", "Size"],
        ["near", "1.2*", "2.5", "1.9", "4 MB"],
        ["Old‡", "2", "1.5*", "1.8*"],
        ["far", "3.0", "6.0", "4.5"],
    ]
    assert "‡ copied" in text


@pytest.mark.parametrize(
    ("copied", "digits", "marked"),
    [
        ("1", None, ["1*", "1.2*"]),
        ("1.2", 2, ["1.2*", "1.24*"]),
        ("1.20", 2, ["1.20*", "1.24"]),
        ("1.3", None, ["1.3", "1.2*"]),
    ],
)
def test_a_copied_number_competes_at_its_digits(copied, digits, marked, positions):
    text = positions(f"method,Chess\nOld,{copied}\nnear,\n", digits=digits)
    assert [row[1] for row in rows(text)[1:3]] == marked


def test_an_average_needs_every_scene_and_yields_to_a_given_one(positions):
    text = positions("method,Chess,Kitchen,Avg.\nA,7,-,\nB,7,9,8.5\n")
    assert [row[3] for row in rows(text)[1:3]] == [ABSENT, "8.5"]


def test_an_average_over_other_scenes_is_not_used(positions):
    text = positions("method,Chess,Kitchen,Stairs,Average\nA,7,9,20,12\n")
    assert rows(text)[1] == ["A‡", "7", "9", "8"]
    assert "lacks these columns of the sheet: Stairs" in text


def test_a_scene_that_was_not_scored_is_known_without_a_benchmark(tmp_path):
    result = over_scenes(tmp_path, ["MH_01", "MH_03"], {"ours": 0.1})
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("method,MH01,MH02,MH03,yard,Average,FPS\nA,10,70,20,x,33,30\nours,,,,,,20")
    head, copied, _ = rows(result.table(sheet=sheet))
    assert head == ["Method", "MH_01", "MH_03", "Average", "FPS"]
    assert copied == ["A‡", "10", "20", "15", "30"]


@pytest.mark.parametrize("typed", ["7,5/0,40", "7.5E+00/4.0e-1", "7.5 / .40"])
def test_a_number_may_be_spelled_as_a_spreadsheet_does(typed, table):
    text = table(f"method;Chess;Kitchen;5cm/5deg\nA;{typed};\u2013/9;12\n")
    assert rows(text)[1] == ["A‡", "7.5/0.40", f"{ABSENT}/9", f"{ABSENT}/4.70", "12", ABSENT]


@pytest.mark.parametrize(
    "typed", ["9$^{1}$", "9¹", "9*", "**9**", r"\textbf{9}", "9 cm", "9 (1)", "n/a", "inf", "?"]
)
def test_any_other_cell_is_refused_with_its_line_and_column(typed, positions):
    with pytest.raises(InputError, match=r"line 3: .* in the column 'Kitchen' is not a number"):
        positions(f"method,Chess,Kitchen\nA,1,1\nB,1,{typed}")


def test_a_failure_is_never_best_and_fails_the_average(table):
    sheet = "method,metric,Chess,Kitchen\nA,pose@0.05/5,x,100\nB,median_position_error,x,x"
    text = table(sheet, metrics=["pose@0.05/5"], sort=True)
    assert rows(text)[-1] == [ABSENT, "A‡", "x", "100*", "x"]
    assert "x: failed" in text
    assert rows(table("method,Chess\nA,x"))[1][1] == "x"


ONE_FOR_ALL = """method,metric,Chess,Kitchen,Size
A,median_rotation_error_deg,0.3,0.5,4 MB
A,median_position_error,7,9,
A,pose@5cm/5deg,10,20,
A,pose@0.01/1,1,2,
B,median_position_error/median_rotation_error_deg,5/0.1,6/0.3,
"""


@pytest.mark.parametrize(
    ("metrics", "expected"),
    [
        (
            None,
            [
                ["A‡", "7/0.3", "9/0.5", "8/0.4", "15", ABSENT, "4 MB"],
                ["B‡", "5/0.1", "6/0.3", "6/0.2", ABSENT, ABSENT],
            ],
        ),
        (POSITION, [["A‡", "7", "9", "8", "4 MB"], ["B‡", "5", "6", "6"]]),
        (["pose@0.05/5"], [["A‡", "10", "20", "15", "4 MB"]]),
        (["pose@0.02/2"], []),
    ],
)
def test_one_sheet_serves_every_table(metrics, expected, table):
    assert rows(table(ONE_FOR_ALL, metrics=metrics))[1:-2] == expected


@pytest.mark.parametrize(
    ("options", "is_default"),
    [
        ("", True),
        ("--metrics auc@100", True),
        ("--pose-thresholds 1/1", True),
        ("--metrics median_reproj_px", False),
        ("--rank-by reproj@10", False),
        ("--thresholds 5,20", False),
    ],
)
def test_a_sheet_without_metrics_is_for_the_default_table(options, is_default, sample):
    Path("plain.csv").write_text("method,All\nCopied,71.5\n")
    done = posebench(f"compare ref precise.txt --sheet plain.csv --no-intervals {options}")
    assert ("71.5" in done.stdout) == is_default
    assert ("Add a column `metric`" in done.stderr) != is_default


def test_a_sheet_that_copies_no_bare_number_serves_any_table(table):
    text = table("method,Size,Chess,5 cm/5°\nnear,4 MB,,\nA,,-,12", metrics=POSITION)
    assert [row[0] for row in rows(text)[1:]] == ["near", "far"]
    assert "none of this table's metrics for A" in text


@pytest.mark.parametrize(
    ("copied", "said", "has_scored_verdict"),
    [
        ("0.5,0.5", "A is best on median_position_error for the average over 2 scenes", False),
        (
            "1.9,1.9",
            "with 1.9 cm. That number is copied, so it could not be tested. near is level",
            False,
        ),
        ("0.5,9", "Copied numbers are best, and untested, for A in Chess.", True),
        ("9,9", "Among the scored methods: near", True),
    ],
)
def test_the_verdict_says_if_a_copied_row_is_best(
    copied, said, has_scored_verdict, positions, result
):
    text = positions(f"method,Chess,Kitchen\nA,{copied}")
    assert said in text
    assert (verdict(result) in text) == has_scored_verdict
    assert ("could not be tested" in text) != has_scored_verdict


def test_no_leader_is_named_beside_the_best_copied_medians(table, result):
    text = table("method,Chess,Kitchen\nA,0.5/0.1,0.5/0.1")
    assert ("A is best on median_position_error" in text, verdict(result) in text) == (True, False)


@pytest.mark.parametrize(("caption", "typed"), [("1. *A*", r"1\. \*A\*"), ("---", r"\---")])
def test_a_caption_is_a_paragraph_of_text_in_markdown(caption, typed, result):
    assert result.table("markdown", caption=caption).split("\n\n")[1] == typed


def test_groups_are_chosen_and_ordered(result):
    text = result.table(groups=["kitchen", "chess"])
    assert rows(text)[:2] == [["Method", "Kitchen", "Chess"], ["far", "6.0/0.00*", "3.0/0.00*"]]
    text = result.table(groups="Average,Red=redkitchen", metrics=POSITION)
    assert rows(text)[:2] == [["Method", "Average", "Red"], ["far", "4.5", "6.0"]]
    assert "The average is over all 2 scenes" in text


def test_one_group_has_a_column_for_each_metric(result):
    text = result.table(groups=["chess"], metrics=[*POSITION, "pose@0.02/2"])
    assert (rows(text)[1], "are for Chess" in text) == (["far", "3.0", "0.0"], True)


@pytest.mark.parametrize(
    ("unit", "copied", "near"), [("m", "0.01", "0.012"), ("cm", "1", "1.2"), ("mm", "10", "12")]
)
def test_another_unit_changes_neither_the_digits_nor_the_marks(unit, copied, near, positions):
    text = positions("method,Chess\nA,1\nnear,", unit=unit)
    assert [row[1] for row in rows(text)[1:3]] == [f"{copied}*", f"{near}*"]
    assert f"position error ({unit})" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": ["fire"]}, "no group is called 'fire'. There are chess, redkitchen"),
        ({"groups": "chess,Chess"}, "twice"),
        ({"groups": []}, "--groups takes"),
        ({"unit": "km"}, "--unit takes m, cm, mm"),
        ({"unit": "m", "metrics": ["pose@0.05/5"]}, "--unit has no effect"),
        ({"caption": 3}, "--caption takes"),
        ({"label": "a}\\input{b", "format": "latex"}, "--label takes"),
        ({"label": "tab:a"}, "--label has no effect"),
    ],
)
def test_a_wrong_layout_is_refused(options, message, result):
    with pytest.raises(InputError, match=message):
        result.table(**options)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_a_caption_stays_text_and_the_legend_moves_beneath_the_table(result, tmp_path):
    text = result.table("latex", caption=f"{HOSTILE}\n\nEnd", label="tab:main_1")
    above, beneath = text.split("toprule")
    assert (r"\input" in text, r"\label{tab:main_1}" in above) == (False, True)
    assert ("Bold" in above, "Bold" in beneath) == (False, True)
    assert "Overfull" not in compiled(text, tmp_path)


@pytest.fixture(scope="module")
def uploads(tmp_path_factory):
    """Stored results of both methods, of which the better lacks a scene."""
    folder = tmp_path_factory.mktemp("uploads")
    over_scenes(folder, ["chess", "redkitchen"], {"far": 0.03, "near": 0.0124})
    for index, (name, scenes) in enumerate({"far": "chess,redkitchen", "near": "chess"}.items(), 1):
        inputs = f"{folder}/0/{{scene}}.txt {folder}/{index}/{{scene}}.txt"
        posebench(
            f"eval {inputs} --benchmark 7scenes --scenes {scenes} --json {folder}/{name}.json"
        )
    return f"near={folder}/near.json far={folder}/far.json"


@pytest.mark.parametrize("style", ["table", "markdown", "latex", "html"])
def test_a_method_that_lacks_a_scene_has_no_number_rank_or_average_there(style, uploads):
    done = posebench(f"table {uploads} --metrics {POSITION[0]} --sort --format {style}")
    last = next(line for line in done.stdout.splitlines() if "near" in line)
    dash = {"latex": " -- |^-- ", "html": "&#8211;"}.get(style, ABSENT)
    # Its rank, Kitchen, the average and the accuracy that ranks.
    assert (len(re.findall(dash, last)), "1.2" in last) == (4, True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("method,Ches\nA,1/1", "'Ches' is nearly 'Chess'"),
        ("method,Chess (m)\nA,1/1", "nearly 'Chess'"),
        ("method,Kitchen,redkitchen\nA,1/1,1/1", "same column"),
        ("method,Chess\nnear,1/1", "line 2: 'near' was scored"),
        ("method,Chess\nnaer,", "'naer' was not scored.*such as near"),
        ("method,Chess\nA,1/1\na,2/2", "line 3: 'a' has a row on line 2"),
        ("method,Chess\nA,02-Jan", "made a date of it"),
        ("method,Chess\nA,1", "should have 2 numbers"),
        ("method,Chess\nA,0.01m/1", "without marks or units"),
        ("method,Chess\nA,1 2/1", "not a number"),
        ("method,Chess\nA,-1/1", "not a number"),
        ("method;Chess\nA;1,234/0.5", "ambiguous"),
        ("method,5 cm/5°\nA,781", "over 100"),
        ("method,metric,Chess\nA,,1/1", "Name it in the column `metric`"),
        ("method,metric,Chess\nA,position,1", "line 2: column 'metric': no metric is called"),
        ("method,metric,Average,5 cm/5°\nA,pose@0.05/5,1,2", "as line 2 does"),
        ("method,metric,Chess,Size\nA,ate_rmse,1,1\nA,pose@1/1,1,2", "line 3: .*another text"),
        ("method,metrics,Chess\nA,ate_rmse,1", "nearly 'metric'"),
    ],
)
def test_a_faulty_sheet_is_refused(content, message, table):
    with pytest.raises(InputError, match=message):
        table(content)


def test_families_gather_their_rows(table):
    text = table("method,family,Chess\nfar,One,\nA,Two,9/9\nnear,one,\n", "markdown")
    labels = [line.split("|")[1].strip() for line in text.splitlines()[2:7]]
    assert labels == ["*One*", "far", "near", "*Two*", "A‡"]


def test_only_the_latex_column_is_raw(table):
    content = f"method\tfamily\tlatex\t{HOSTILE}\nnear\t{HOSTILE}\t$n_1$\t{HOSTILE}\n"
    text = table(content, "latex")
    assert ("$n_1$ &" in text, r"\input" in text, r"\label{tab:7scenes}" in text) == (
        True,
        False,
        True,
    )
    assert "n_1" not in table(content) + table(content, "markdown").replace("\\", "")


@pytest.mark.parametrize(
    ("marks", "expected"),
    [("tests", ["84.3*", "80.2~"]), ("second", ["84.3*", "80.2_"]), ("best", ["84.3*", "80.2"])],
)
def test_marks(marks, expected, sample):
    text = posebench(f"compare ref precise.txt rival.txt rough.txt --wide --marks {marks}").stdout
    assert [row[-1] for row in rows(text)[1:]] == [*expected, "42.4"]


@pytest.mark.parametrize(
    "options", ["--digits 2", "--marks best", "--wide --digits 2 --summary-only"]
)
def test_options_that_cannot_act_are_refused(options, sample):
    assert posebench(f"eval ref rough.txt {options}").exit_code == 2


def test_a_deviation_never_prints_as_zero():
    truth = shifted([0] * 3000)
    runs = [truth, shifted([9] + [0] * 2999)]
    assert rows(evaluate(truth, runs).table(wide=True))[1][1] == "100.0±0.02"
    assert "±" not in evaluate(truth, [truth, truth]).table(wide=True)


def test_pixel_errors_that_were_asked_for_have_a_column():
    settings = Settings(benchmark="cambridge", thresholds=[20])
    result = evaluate(SAMPLE / "ref", SAMPLE / "precise.txt", settings=settings)
    head, row = rows(result.table(wide=True))
    assert (head[-1], row[-1]) == ("20 px", f"{result.value('reproj@20'):.1f}")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_seven_scenes_and_a_sheet_fit_the_page_in_one_piece(tmp_path):
    result = over_scenes(tmp_path, SCENES, {"a": 0.0112, "b": 0.0113}, benchmark="7scenes")
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("method,family,latex,Fire,Map size\nOld,R & D,Old$^2$~\\cite{x},9/9,50 MB\n")
    text = result.table("latex", sheet=sheet, marks="second")
    assert (text.count("toprule"), "Overfull" in compiled(text, tmp_path)) == (1, False)


def test_a_copied_ate_needs_no_coverage_but_is_not_best_with_too_little(tmp_path):
    for scene in ("hall", "yard"):
        drives.tum(tmp_path / f"truth/{scene}.txt")
        drives.tum(tmp_path / f"ours/{scene}.txt", errors=0.5)
    result = evaluate(f"{tmp_path}/truth/{{scene}}.txt", f"{tmp_path}/ours/{{scene}}.txt")
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("method,hall\nShort,0.1/20\nPlain,0.3\n")
    printed = result.table(sheet=sheet)
    assert [row[1] for row in rows(printed)[1:]] == ["0.1/20", f"0.3*/{ABSENT}", "0.500/100.0*"]
    alone = result.table(sheet=sheet, metrics=["ate_rmse"])
    assert [row[1] for row in rows(alone)] == ["hall", "0.1", "0.3*", "0.500"]
    assert "Too little coverage to be the best: Short in hall." in alone
