import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from posebench_cli import combine
from tests.output.test_tables import compiled
from tests.output.test_wide import ABSENT, rows
from tests.support import ROOT, SAMPLE, document, posebench

LISTS = "--queries ref/queries/day.txt --queries ref/queries/night.txt"
SECOND = f"second_reference.txt {LISTS}"
RESULTS = {
    "both": "compare ref precise.txt rival.txt",
    "second": f"compare {SECOND} precise.txt rival.txt",
    "baseline": "compare ref precise.txt rival.txt rough.txt --baseline rival",
    **{name: f"eval ref {name}.txt" for name in ("precise", "rival", "rough")},
    "secret": "eval ref incomplete.txt --summary-only",
    "other/precise": f"eval {SECOND} precise.txt",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results") / "data"
    shutil.copytree(SAMPLE, folder)
    (folder / "other").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name, line in RESULTS.items():
            assert posebench(f"{line} --json {name}.json").exit_code == 0
    return folder


@pytest.fixture(autouse=True)
def in_the_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


def table(arguments):
    done = posebench(f"table {arguments}")
    assert done.exit_code == 0, done.stderr
    return done.stdout


def refusal(arguments):
    done = posebench(f"table {arguments}")
    assert (done.exit_code, done.stdout) == (2, "")
    return done.stderr


@pytest.mark.parametrize("name", ["precise", "both", "baseline", "secret"])
def test_one_file_prints_as_it_did(name):
    assert table(f"{name}.json") == posebench(f"{RESULTS[name]} --wide").stdout


def test_differences_of_several_methods_say_that_they_are_corrected():
    assert "interval after Holm's correction" in table("baseline.json")


def test_evals_are_rows():
    text = table("Ours=precise.json rival.json rough.json")
    assert [(row[0], row[-1].rstrip("~")) for row in rows(text)[1:]] == [
        ("Ours", "84.3*"),
        ("rival", "80.2"),
        ("rough", "42.4"),
    ]
    assert "unpaired" not in text


@pytest.mark.parametrize(
    "option", ["--pixel-error mean", "--confidence 0.9", "--benchmark aachen", "--only-submitted"]
)
def test_a_setting_that_changes_the_meaning_is_named(option, tmp_path):
    posebench(f"eval ref rough.txt {option} --json {tmp_path}/r.json")
    assert f"differ in {option.split()[0]} (" in refusal(f"precise.json {tmp_path}/r.json")


def test_other_settings_may_differ(tmp_path):
    options = "--seed 3 --convention world-to-cam --metrics ate_rmse --no-intervals"
    posebench(f"eval ./ref rough.txt {options} --json {tmp_path}/r.json")
    text = table(f"precise.json {tmp_path}/r.json")
    assert (rows(text)[2], "convention" in text) == (["rough", "49.1", "29.0", "42.4"], False)


def test_own_choices_of_images_do_not_compare(tmp_path):
    for name in ("precise", "incomplete"):
        posebench(f"eval ref {name}.txt --only-submitted --json {tmp_path}/{name}.json")
    assert "incomplete.json: --only-submitted" in refusal(f"'{tmp_path}/*.json'")


def test_an_earlier_version_is_told(tmp_path):
    text = re.sub(r"posebench:[\d.]+", "posebench:0.2.0", Path("rough.json").read_text())
    (tmp_path / "old.json").write_text(text)
    assert re.search(r"earlier version.*old \(0.2.0\)", table(f"precise.json {tmp_path}/old.json"))


@pytest.mark.parametrize("name", ["eval-0.1.0", "compare-0.1.0", "compare-0.2.0", "secret-0.1.0"])
def test_results_of_earlier_versions_are_read(name):
    text = table(f"{ROOT}/tests/stored/earlier/{name}.json --sort --json -")
    assert ("median" in text) == ("secret" not in name)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a=precise.json a=rough.json", "both have a method 'a'"),
        ("a=both.json a=second.json", "different references"),
        ("a=both.json b=baseline.json", "against one reference"),
        ("both.json second.json --rank-by auc@100", "--rank-by cannot use"),
        ("both.json second.json --sheet published.csv", "does not say which reference"),
        ("both.json precise.txt", "precise.txt: not JSON"),
        ("absent.json", "absent.json: cannot be read"),
        ("both.json --sheet published.csv --json published.csv", "would overwrite"),
    ],
)
def test_refusals(arguments, message):
    assert message in refusal(arguments)


def test_a_secret_result_keeps_the_open_ones_secret():
    arguments = "rough.json both.json secret.json"
    for text in (table(arguments), table(f"{arguments} --json -")):
        assert not re.search(r"(?i)median|auc|\.jpg|\.txt", text)
    assert "no median_position_error" in refusal(f"{arguments} --metrics median_position_error")


def test_a_leaderboard_shares_ranks(tmp_path):
    arguments = "rough.json a=rival.json precise.json b=rival.json --sort"
    expected = [["1", "precise"], ["2", "a"], ["2", "b"], ["4", "rough"]]
    assert [
        row[:2] for row in rows(table(f"{arguments} --summary-csv {tmp_path}/s.csv"))[1:]
    ] == expected
    exported = pd.read_csv(tmp_path / "s.csv").drop_duplicates("method")
    assert exported[["rank", "method"]].astype(str).to_numpy().tolist() == expected


def test_uploads_of_one_name_go_by_their_files(tmp_path):
    for team in "ab":
        shutil.copy("rough.json", tmp_path / f"{team}.json")
    assert [row[0] for row in rows(table(f"'{tmp_path}/*.json'"))[1:]] == ["a", "b"]


def test_a_method_that_covers_too_little_ranks_last(tmp_path):
    lines = Path("drive/truth.txt").read_text().splitlines()
    (tmp_path / "half.txt").write_text("\n".join(lines[: len(lines) // 2]))
    for name, path in {"half": tmp_path / "half.txt", "run": "drive/run1.txt"}.items():
        posebench(f"eval drive/truth.txt {path} --align sim3 --json {tmp_path}/{name}.json")
    _, first, second = rows(table(f"'{tmp_path}/*.json' --sort --metrics ate_rmse"))
    assert (first[1], first[2][-1], second[1]) == ("run1", "*", "half")


def test_two_references_say_where_the_order_changes():
    arguments = "A=both.json B=second.json"
    assert rows(table(arguments))[0] == ["A", "B"]
    changes = document(f"table {arguments}")["order_changes"]
    stored = [json.loads(Path(f"{name}.json").read_text())["pairs"] for name in ("both", "second")]
    expected = {
        a["group"]: [a["significant"], b["significant"]]
        for a in stored[0]
        for b in stored[1]
        if (a["group"], a["metric"]) == (b["group"], b["metric"])
        and a["metric"] == "pose@0.25/2"
        and a["difference"] * b["difference"] < 0
    }
    assert expected
    assert {c["group"]: [lead["significant"] for lead in c["leads"]] for c in changes} == expected
    assert table(arguments).count("The order changes in") == len(expected)


def test_evals_take_their_references_name_from_their_folder(folder):
    blocks, _, precise, rough = rows(
        table(f"{folder}/precise.json {folder}/rough.json other/precise.json")
    )
    assert (blocks, precise[0], len(precise), rough[4:]) == (
        ["data", "other"],
        "precise",
        7,
        [ABSENT] * 3,
    )


def test_a_sheet_names_the_reference_of_each_column(tmp_path):
    (tmp_path / "s.csv").write_text("method,B: night,A day,Size\nOld,11,22,1 MB\n")
    text = table(f"A=both.json B=second.json --sheet {tmp_path}/s.csv")
    assert rows(text)[2] == ["Old‡", "22", *[ABSENT] * 3, "11", ABSENT, "1 MB"]


def test_a_gate_names_its_reference_if_there_are_several():
    gate = "--fail-under pose@0.25/2=1"
    lines = posebench(f"table A=both.json B=second.json {gate}").stderr.splitlines()
    assert [line[:21] for line in lines] == [f"gate passed: under {x}," for x in "AABB"]
    assert posebench(f"table A=both.json {gate}").stderr.startswith("gate passed: precise has")


@pytest.mark.parametrize("baseline", ["", "--baseline rival"])
@pytest.mark.parametrize(
    ("copied", "leader", "opening"),
    [(99, None, "is best on auc@100"), (9, "precise", "Among the scored methods: precise leads")],
)
def test_a_sheet_gives_one_verdict_everywhere(copied, leader, opening, baseline, tmp_path):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text(f"method,All\n{'Very ' * 30}Old,{copied}\n")
    options = f"{baseline} --sheet {sheet} --json {tmp_path}/out.json"
    texts = [combine(["both.json"], baseline=baseline[11:] or None).table(sheet=sheet)]
    verdicts = set()
    for command in (RESULTS["both"], "table both.json"):
        texts.append(posebench(f"{command} {options}").stdout)
        exported = json.loads((tmp_path / "out.json").read_text())
        for entry in (exported, *exported.get("references", ())):
            assert entry["leader"] == leader
            verdicts.add(entry["verdict"])
    (verdict,) = verdicts
    assert opening in verdict
    assert len(verdict.split()) <= 45
    assert ("could not be tested" in verdict, "leads" in verdict) == (not leader, bool(leader))
    assert [text.split("\n\n")[-2] for text in texts] == [verdict] * 3


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_two_references_compile(tmp_path):
    text = table("'A & B=both.json' 50%=second.json --sort --format latex")
    assert "Overfull" not in compiled(text, tmp_path)


def test_a_trajectory_that_was_scored_without_its_unit_is_a_block_of_its_own(tmp_path):
    new = json.loads(posebench("eval drive/truth.txt drive/run1.txt --json -").stdout)
    (tmp_path / "new.json").write_text(json.dumps(new))
    new["settings"]["length_unit"] = ""
    new["signature"] = re.sub(r"ref:\w+", "ref:0123456789ab", new["signature"])
    (tmp_path / "old.json").write_text(json.dumps(new))
    assert "its own reference" in table(f"{tmp_path}/old.json {tmp_path}/new.json")


def test_a_table_of_one_bare_column_still_has_a_caption():
    line = f"eval {SAMPLE}/drive/truth.txt {SAMPLE}/drive/run1.txt --metrics ate_rmse --wide"
    assert r"\caption{ATE.}" in posebench(f"{line} --format latex").stdout
