"""The wide table with a sheet, and its marks and digits."""

import shutil

import pytest

from posebench_cli import InputError, Settings, evaluate
from tests import drives
from tests.output.test_tables import HOSTILE, SCENES, cells, compiled, over_scenes
from tests.support import SAMPLE, posebench, shifted

POSITION = ["median_position_error"]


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


def rows(text):
    return [cells(line) for line in text.split("\n\n")[0].splitlines() if line[0] != "-"]


def test_the_sheet_gives_the_order_the_texts_and_the_average(table):
    text = table("method,Size,CHESS,redkitchen\nNEAR,4 MB,,-\nOld,,2,1.5\n", metrics=POSITION)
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
def test_a_copied_number_competes_at_its_digits(copied, digits, marked, table):
    text = table(f"method,Chess\nOld,{copied}\nnear\n", metrics=POSITION, digits=digits)
    assert [row[1] for row in rows(text)[1:3]] == marked


def test_an_average_needs_every_scene_and_yields_to_a_given_one(table):
    text = table("method,Chess,Kitchen,Avg.\nA,7,-,\nB,7,9,8.5\n", metrics=POSITION)
    assert [row[3] for row in rows(text)[1:3]] == ["-", "8.5"]


def test_an_average_over_other_scenes_is_not_used(table):
    text = table("method,Chess,Kitchen,Stairs,Average\nA,7,9,20,12\n", metrics=POSITION)
    assert rows(text)[1] == ["A‡", "7", "9", "8"]
    assert "lacks these columns of the sheet: Stairs" in text


@pytest.mark.parametrize(
    "typed",
    [
        "7,5/0,40",
        "7.5E+00/4.0e-1",
        "**7.5** / 0.40†",
        r"\textbf{7.5}/$0.40^\dagger$",
        "7.5 cm/0.40°",
        "7.5²/.40*",
    ],
)
def test_a_cell_may_be_pasted_with_its_marks(typed, table):
    text = table(f"method;Chess;Kitchen;5cm/5deg\nA;{typed};\u2013/9;12 %\n")
    assert rows(text)[1] == ["A‡", "7.5/0.40", "-/9", "-/4.70", "12", "-"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("method,Ches\nA,1/1", "'Ches' is nearly 'Chess'"),
        ("method,Chess (m)\nA,1/1", "nearly 'Chess'"),
        ("method,Kitchen,redkitchen\nA,1/1,1/1", "same column"),
        ("method,Chess\nnear,1/1", "line 2: 'near' was scored"),
        ("method,Chess\nnaer,", "'naer' was not scored.*such as near"),
        ("method,Chess\nA,1/1\na,2/2", "line 3: 'a' has a row on line 2"),
        ("method,Chess\nA,02-Jan", "should have 2 numbers"),
        ("method,Chess\nA,0.01m/1", "not in the table's unit"),
        ("method,Chess\nA,1 2/1", "not a number"),
        ("method,Chess\nA,-1/1", "not a number"),
        ("method;Chess\nA;1,234/0.5", "ambiguous"),
        ("method,5 cm/5°\nA,781", "over 100"),
    ],
)
def test_a_faulty_sheet_is_refused(content, message, table):
    with pytest.raises(InputError, match=message):
        table(content)


def test_families_gather_their_rows(table):
    text = table("method,family,Chess\nfar,One\nA,Two,9/9\nnear,one\n", "markdown")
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
    assert [row[1] for row in rows(printed)[1:]] == ["0.1/20", "0.3*/-", "0.500/100.0*"]
