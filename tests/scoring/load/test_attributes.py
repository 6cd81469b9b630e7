"""`--by`, against groups made with plain pandas."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from posebench_cli import InputError, Settings, compare, evaluate, read_result
from posebench_cli.analysis import bins
from tests.laws.world import write
from tests.support import SAMPLE, posebench, shifted, summary_row

REF = SAMPLE / "ref"
PRECISE = SAMPLE / "precise.txt"
CONDITIONS = SAMPLE / "conditions.csv"
POSE = "pose@0.25/2"
TRUTH = shifted([0] * 6)
NAMES = list(TRUTH)
HALF_RIGHT = shifted([0, 0, 0, 1, 1, 1])


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sizes(result):
    rows = result.summary.query("metric == @POSE")
    return dict(zip(rows["group"], rows["n"], strict=True))


def by_cells(cells, by="t.csv:x", **more):
    write("t.csv", ["name,x", *(f"{n},{cell}" for n, cell in zip(NAMES, cells, strict=False))])
    return evaluate(TRUTH, HALF_RIGHT, settings=Settings(by=by), **more)


def test_words_thirds_and_bins_are_those_of_pandas():
    table = pd.read_csv(CONDITIONS).merge(evaluate(REF, PRECISE).images, on="name")
    table["solved"] = table["max_reproj_px"] < 10
    keys = {
        "WEATHER": table["weather"],
        "distance": pd.qcut(table["distance"], 3),
        "3:19.6,30": pd.cut(table["distance"], [0, 19.6, 30, np.inf], right=False),
    }
    for column, key in keys.items():
        result = evaluate(REF, PRECISE, settings=Settings(by=f"{CONDITIONS}:{column}"))
        rows = result.summary.query("metric == 'reproj@10'")[2:-1]
        expected = table.groupby(key, observed=True)["solved"]
        assert rows["n"].tolist() == expected.size().tolist()
        assert rows["value"].tolist() == pytest.approx(100 * expected.mean())
    assert rows["group"].tolist() == ["distance<19.6", "19.6<=distance<30", "distance>=30"]
    assert result.images["by_distance"].tolist() == table["distance"].tolist()


def test_no_other_number_changes():
    methods = {"a": [PRECISE, SAMPLE / "rival.txt"], "b": SAMPLE / "incomplete.txt"}
    settings = Settings(by_depth=True, pairs="vggt", thresholds=[10], pair_thresholds=[5])
    before = compare(REF, methods, settings=settings)
    by = [f"{CONDITIONS}:weather", f"{CONDITIONS}:distance"]
    after = compare(REF, methods, settings=replace(settings, by=by))
    for old, new in ((before.summary, after.summary), (before.pairs, after.pairs)):
        assert new["group"].nunique() == old["group"].nunique() + 5
        kept = new[new["group"].isin(old["group"])].reset_index(drop=True)
        pd.testing.assert_frame_equal(kept, old)
    pd.testing.assert_frame_equal(after.images.iloc[:, :-2], before.images)
    pairs = after.summary.query("metric == 'rra@5' and method == 'b'").set_index("group")
    parts = pairs.loc[["weather=clear", "weather=rain"]]
    assert np.average(parts["value"], weights=parts["n"]) == pytest.approx(pairs["value"]["all"])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Sun", "sun", "none", "", "NA"], {"x=none": 1, "x=sun": 2, "no x": 3}),
        ([1, "", "n/a", "None", '"2,0"', "-"], {"x<2": 1, "x>=2": 1, "no x": 4}),
        ([0, 0, 0, 0, 4, 6], {"x<2": 4, "2<=x<5": 1, "x>=5": 1}),
        ([7] * 5, {"x=7": 5, "no x": 1}),
        (["all", "mean"] * 3, {"x=all": 3, "x=mean": 3}),
    ],
)
def test_the_groups_of_a_column(cells, expected):
    assert sizes(by_cells(cells)) == expected | {"all": 6}


def test_thirds_are_even_and_keep_equal_values_together(rng):
    for count in range(3, 40):
        values = rng.normal(size=count)
        assert np.ptp(np.bincount(bins.of_numbers("x", values, ())[1])) <= 1
    values = np.array([1, 2, 3, 4, *[9] * 20], float)
    assert np.bincount(bins.of_numbers("x", values, ())[1]).tolist() == [2, 2, 20]


def test_a_list_keeps_its_name():
    result = by_cells("aabbbb", queries={"x=a": NAMES})
    assert sizes(result) == {"x=a": 6, "by:x=a": 2, "by:x=b": 4, "all": 6}


@pytest.mark.parametrize(
    ("cells", "by", "message"),
    [
        ([1, 2, "3x", 4], "t.csv:x", "line 4: x mixes words and numbers"),
        (["", "NA"], "t.csv:x", "no value for any query"),
        ("ab", "t.csv:x:1", "cannot have edges"),
        ([1], "t.csv:x:2,1", "rising numbers"),
        ([1], "t.csv:x:", "rising numbers"),
        ([1], "t.csv", "write FILE:COLUMN"),
        ([1], "t.csv:", "column is missing"),
        ([1], "u.csv:x", "no such file"),
        ([1], ["t.csv:x", "t.csv:2"], "two columns are called 'x'"),
    ],
)
def test_what_is_refused(cells, by, message):
    with pytest.raises(InputError, match=message):
        by_cells(cells, by)


def test_the_words_have_a_limit():
    pd.read_csv(CONDITIONS).assign(x=lambda t: "w" + t["name"].str[:-4]).to_csv("t.csv")
    with pytest.raises(InputError, match="90 different words, over the limit of 50"):
        evaluate(REF, PRECISE, settings=Settings(by="t.csv:x"))


def test_names_match_loosely_and_rows_must_agree():
    def score(*rows):
        write("a:1/t:2", ["name,x:y", *rows])
        return evaluate(TRUTH, HALF_RIGHT, settings=Settings(by="a:1/t:2:x:y:5"))

    found = sizes(score("data\\0\\0.PNG,1", "1/1.jpg,9", "1/1.jpg,9", "other.jpg,1"))
    assert found == {"x:y<5": 1, "x:y>=5": 1, "no x:y": 4, "all": 6}
    with pytest.raises(InputError, match=r"lines 2.*3.*two values"):
        score("1/1.jpg,1", "1/1.jpg,9")
    with pytest.raises(InputError, match="both fit"):
        score("1/1.jpg,1", "1/1.png,9")
    with pytest.raises(InputError, match="no row matches a query"):
        score("other.jpg,1")


def test_the_digest_covers_the_grouping_and_nothing_else():
    signature = by_cells([1, 1, 1, 9, 9, 9], "t.csv:x:5").signature
    assert "|by:x|" in signature
    assert by_cells([2, 2, 2, 8, 8, 8], "t.csv:2:5").signature == signature
    assert by_cells([1, 1, 9, 9, 9, 9], "t.csv:x:5").signature != signature


def test_each_scene_has_its_own_rows():
    def score(by):
        references = {"one": TRUTH, "two": TRUTH}
        return evaluate(references, {"one": TRUTH, "two": HALF_RIGHT}, settings=Settings(by=by))

    words = {"one": "aabbbb", "two": "bbbbaa"}
    rows = [(s, n, x) for s in words for n, x in zip(NAMES, words[s], strict=True)]
    write("column.csv", ["Scene,name,x", *(f"{s.title()},{n},{x}" for s, n, x in rows)])
    write("folder.csv", ["name,x", *(f"{s}/{n},{x}" for s, n, x in rows)])
    for scene in words:
        write(f"{scene}.csv", ["name,x", *(f"{n},{x}" for s, n, x in rows if s == scene)])
    for path in ("column.csv", "folder.csv", "{scene}.csv"):
        result = score(f"{path}:x")
        assert [result.value(POSE, group) for group in ("x=a", "x=b", "mean")] == [50, 87.5, 75]
    with pytest.raises(InputError, match="fits an image of both one and two"):
        score("one.csv:x")


def test_a_stretch_of_time_without_poses_fails_in_its_own_group():
    def trajectory(path, times_s):
        return write(path, (f"{t:.3f} {t - 100:.3f} {np.sin(t):.6f} 0 0 0 1 0" for t in times_s))

    frames_s = 100 + np.arange(600) / 20
    reference = trajectory("truth.txt", 100 + np.arange(3000) / 100)
    run = trajectory("run.txt", frames_s[(frames_s < 110) | (frames_s >= 120)])
    places = np.repeat(["road", "tunnel", "yard"], 200)
    pd.DataFrame({"timestamp": frames_s + 0.002, "place": places}).to_csv("t.csv", index=False)
    result = evaluate(reference, run, settings=Settings(by="t.csv:place"))
    values = [result.value(POSE, f"place={place}") for place in ("road", "tunnel", "yard")]
    assert values == pytest.approx([100, 0, 100], abs=0.5)
    covered = [result.value("coverage", f"place={place}") for place in ("road", "tunnel", "yard")]
    assert covered == pytest.approx([100, 0, 100], abs=0.5)
    assert np.mean(covered) == pytest.approx(result.value("coverage", "all"), abs=0.2)
    assert summary_row(result, POSE, "place=road")["n"] == 200
    Path("copy.txt").write_text(run.read_text())
    line = "compare truth.txt run.txt copy.txt --by t.csv:place --json out.json --report out.html"
    assert posebench(line).exit_code == 0
    assert "place=tunnel" in read_result("out.json").titles


def test_gates_tables_the_report_and_a_stored_result():
    pd.read_csv(CONDITIONS)[5:].replace("rain", "<b>rain").to_csv("t.csv")
    by = ["t.csv:weather", "t.csv:distance:20"]
    line = f"eval {REF} {PRECISE} --by {by[0]} --by {by[1]} --wide"
    done = posebench(f"{line} --json r.json --report r.html --fail-under distance>=20:reproj@10=99")
    assert (done.exit_code, "on distance>=20, under 99" in done.stderr) == (1, True)
    assert "no weather" in done.stdout
    assert "weather=&lt;b&gt;rain" in Path("r.html").read_text()
    assert "<b>rain" not in Path("r.html").read_text()
    direct = evaluate(REF, PRECISE, settings=Settings(by=by))
    pd.testing.assert_frame_equal(read_result("r.json").images, direct.images)


def test_a_secret_table_shows_neither_its_path_nor_a_name():
    table = pd.read_csv(CONDITIONS).assign(twin="day/001.jpg")
    Path("vault").mkdir()
    table.to_csv("vault/hidden.csv")
    pd.concat([table, table.assign(weather="snow")]).to_csv("vault/twice.csv")
    exit_codes = {
        "hidden.csv:weather --json -": 0,
        "hidden.csv:twin": 2,
        "hidden.csv:sky": 2,
        "hidden.csv:3:2,1": 2,
        "hidden.csv:weather --json vault/hidden.csv": 2,
        "twice.csv:weather": 2,
        "absent.csv:weather": 2,
    }
    for rest, exit_code in exit_codes.items():
        done = posebench(f"eval {REF} {PRECISE} --summary-only --by vault/{rest}")
        said = done.stdout + done.stderr
        assert (done.exit_code, "weather=rain" in said) == (exit_code, exit_code == 0)
        assert not any(secret in said for secret in ("vault", "hidden", ".jpg")), said
