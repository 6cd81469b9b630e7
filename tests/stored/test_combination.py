"""Results that were scored one at a time, and that differ in what they have."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from posebench_cli import InputError, Settings, combine, compare, evaluate, read_result
from tests import drives
from tests.laws import world
from tests.output.test_wide import ABSENT, rows
from tests.support import posebench, shifted

REFERENCE = "hidden/{scene}.txt"
FITTED = "hidden/x.txt a/x.txt --align rigid --resamples 20"
RESULTS = {
    "a": f"{REFERENCE} a/{{scene}}.txt",
    "b": f"{REFERENCE} b/{{scene}}.txt",
    "part": f"{REFERENCE} truth/{{scene}}.txt --scenes x",
    "secret": f"{REFERENCE} b/{{scene}}.txt --summary-only",
    "rated_a": f"{REFERENCE} a/{{scene}}.rated --confidence-column 9",
    "rated_b": f"{REFERENCE} b/{{scene}}.rated --confidence-column 9",
    "fitted": FITTED,
    "on_first": f"{FITTED} --align-on first.txt",
    "on_copy": f"{FITTED} --align-on copy.txt",
    "on_last": f"{FITTED} --align-on last.txt",
    "split": "hidden/x.txt a/x.txt --queries p=first.txt --queries q=last.txt",
    "swapped": "hidden/x.txt a/x.txt --queries p=last.txt --queries q=first.txt",
    "binned": "hidden/x.txt a/x.txt --by blur.csv:blur:2",
    "rebinned": "hidden/x.txt a/x.txt --by blur.csv:blur:4",
}


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("combination")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for seed, scene in enumerate("xy"):
            world.write_list(world.TRUTH, f"hidden/{scene}.txt")
            world.write_list(world.TRUTH, f"truth/{scene}.txt")
            for method, poses in {
                "a": world.estimates(seed),
                "b": world.estimates(seed + 2),
            }.items():
                world.write_list(poses, f"{method}/{scene}.txt")
                world.write_rated(poses, f"{method}/{scene}.rated")
        for name in ("first", "copy"):
            world.write(f"{name}.txt", world.NAMES[:10])
        world.write("last.txt", world.NAMES[10:])
        world.write("blur.csv", ["name,blur", *(f"{x},{i % 7}" for i, x in enumerate(world.NAMES))])
        Path("private").mkdir()
        for name, arguments in RESULTS.items():
            done = posebench(f"eval {arguments} --json private/{name}.json")
            assert done.exit_code == 0, done.stderr
        yield folder


def combined(*names, **options):
    return combine({name: f"private/{name}.json" for name in names}, **options)


def table(names, options=""):
    return posebench(f"table {' '.join(f'{x}=private/{x}.json' for x in names.split())} {options}")


def test_the_library_combines_results_in_memory_and_in_files():
    live = compare(REFERENCE, {name: f"{name}/{{scene}}.txt" for name in "ab"})
    mixed = combine({"a": evaluate(REFERENCE, "a/{scene}.txt"), "b": "private/b.json"})
    assert (mixed.verdict, mixed.leader) == (live.verdict, live.leader)
    assert mixed.verdict == json.loads(mixed.to_json())["verdict"]
    pd.testing.assert_frame_equal(mixed.pairs, live.pairs)


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ([], "takes a list"),
        ("private/a.json", "takes a list"),
        ([3], "results or paths"),
        (["private/a.json", "private/a.json"], "both have a method"),
        (["private/split.json", "private/swapped.json"], "different references|--queries"),
    ],
)
def test_what_the_library_refuses(results, message):
    with pytest.raises(InputError, match=message):
        combine(results)


def test_a_label_is_not_repeated_even_for_equal_results():
    done = posebench("table m=private/a.json m=private/a.json")
    assert "both have a method 'm'" in done.stderr


@pytest.mark.parametrize(
    ("names", "options", "remedy"),
    [
        ("a secret", "--pose-thresholds 1/1", "secret.json: .*again, without --summary-only"),
        ("a secret", "--scenes x", "secret.json: .*again, without --summary-only"),
        ("a b", "--metrics ate_rmse", "a.json: .*again with --metrics ate_rmse"),
        ("a b", "--fail-over ate_rmse=1", "a.json: .*again with --metrics ate_rmse"),
        ("a part", "--scenes y", "part.json: has none of the scenes"),
        ("fitted on_first", "", "differ in --align-on .*Score both alike"),
        ("on_first fitted", "", "differ in --align-on .*Score both alike"),
        ("fitted", "--scenes x", "scored with {scene}"),
    ],
)
def test_a_refusal_says_what_to_score_again(names, options, remedy):
    done = table(names, options)
    assert (done.exit_code, done.stdout) == (2, "")
    assert re.search(remedy, done.stderr)


def test_fits_compare_if_they_are_on_the_same_images():
    assert list(combined("on_first", "on_copy").methods) == ["on_first", "on_copy"]


@pytest.mark.parametrize("names", [("on_first", "on_last"), ("binned", "rebinned")])
def test_results_that_mean_other_things_are_never_tested_together(names):
    with pytest.raises(InputError, match=r"different references|differ in"):
        combined(*names)


def test_no_result_changes_how_another_is_drawn(tmp_path):
    edited = json.loads(Path("private/b.json").read_text())
    edited["errors"]["layouts"][0]["shots"]["steps"] = {"values": [0], "repeats": [20]}
    (tmp_path / "b.json").write_text(json.dumps(edited))
    with pytest.raises(InputError, match="differ in their images' sequences or rigs"):
        combine({"a": "private/a.json", "b": tmp_path / "b.json"})


@pytest.mark.parametrize("rival", ["a", "secret"])
def test_a_method_that_lacks_a_scene_has_no_average_and_does_not_lead(rival):
    result = combined("part", rival)
    assert set(result.methods["part"].summary["group"]) == {"x"}
    assert result.leader == rival
    assert "part has no mean" in result.verdict
    assert rows(table(f"part {rival}").stdout)[1] == ["part", "100.0*", ABSENT, ABSENT]


def test_nor_does_it_rank_first_by_an_error():
    assert combined("part", "a", rank_by="median_position_error").ranked == ["a", "part"]


def test_one_scene_with_other_poses_makes_another_reference():
    truth, other = shifted([0] * 4), shifted([1] * 4)
    references = {"two": {"x": truth, "y": truth}, "three": {"x": truth, "y": other, "z": truth}}
    with pytest.raises(InputError, match="different references"):
        combine({label: evaluate(poses, poses) for label, poses in references.items()})


def test_two_comparisons_share_a_method_only_if_it_scored_the_same():
    def ablation(label, error_of_base):
        methods = {"base": shifted([error_of_base] * 4), label: shifted([0.1] * 4)}
        return compare(shifted([0] * 4), methods)

    assert list(combine([ablation("a", 1), ablation("b", 1)]).methods) == ["base", "a", "b"]
    with pytest.raises(InputError, match="both have a method 'base'"):
        combine([ablation("a", 1), ablation("b", 2)])


def test_in_the_scenes_that_all_have_it_leads():
    assert combined("a", "part", scenes=["x"]).leader == "part"


@pytest.mark.parametrize("rank_by", [None, "pose_ap@0.25/2"])
def test_an_upload_without_confidences_does_not_change_the_others(rank_by):
    rated = combined("rated_a", "rated_b", rank_by=rank_by)
    mixed = combined("a", "rated_a", "rated_b", rank_by=rank_by)
    assert mixed.rank_by == rated.rank_by
    assert [label for label in mixed.ranked if label != "a"] == rated.ranked
    for label, method in rated.methods.items():
        pd.testing.assert_frame_equal(mixed.methods[label].summary, method.summary)
    if rank_by:
        assert mixed.ranked[-1] == "a"


def test_nor_does_it_change_the_metric_that_a_benchmark_ranks_by():
    settings = {"benchmark": "mapfree", "camera": world.CAMERA, "no_intervals": True}
    plain = evaluate("hidden/x.txt", "a/x.txt", settings=Settings(**settings))
    rated = evaluate(
        "hidden/x.txt", "b/x.rated", settings=Settings(confidence_column=9, **settings)
    )
    assert plain.rank_by != rated.rank_by
    assert combine({"plain": plain, "rated": rated}).rank_by == rated.rank_by


def test_a_secret_result_keeps_its_intervals_and_is_not_tested():
    result = combined("a", "secret", "b")
    stored = read_result("private/secret.json").summary
    pd.testing.assert_frame_equal(result.methods["secret"].summary, stored)
    assert {*result.pairs["a"], *result.pairs["b"]} == {"a", "b"}
    assert result.shared_notes[0].startswith("secret was not tested")


@pytest.mark.parametrize("style", ["table", "markdown", "latex", "html"])
@pytest.mark.parametrize("names", ["rated_a b part", "on_first on_copy", "binned"])
def test_a_secret_table_of_whole_results_leaks_nothing(names, style, tmp_path):
    exports = f"--json {tmp_path}/out.json --summary-csv {tmp_path}/out.csv"
    done = table(names, f"--summary-only --format {style} {exports}")
    assert done.exit_code == 0, done.stderr
    told = "".join([done.stdout, done.stderr, *(x.read_text() for x in tmp_path.iterdir())])
    secrets = (
        r"hidden/|private|\.png|\.txt|\.csv|\.rated|median_|_ap@|closer|\"(fits|errors|images)\""
    )
    assert not re.findall(secrets, told)
    numbers = pd.read_csv(tmp_path / "out.csv")[["value", "low", "high"]]
    assert numbers.equals(numbers.round(1))


@pytest.mark.parametrize(
    "options",
    [
        "--plot p.pdf",
        "--metrics median_position_error",
        "--rank-by median_position_error",
        "--fail-over median_position_error=1",
        "--digits 3",
        "--metrics ate_rmse",
        "private/absent.json",
        "--sheet private/absent.csv",
    ],
)
def test_a_secret_table_refuses_what_would_leak_and_names_no_folder(options):
    done = table("a b", f"--summary-only {options}")
    assert (done.exit_code, done.stdout, "private" in done.stderr) == (2, "", False)


def test_scenes_that_lack_a_metric_can_be_chosen_and_the_mean_says_so(tmp_path):
    """Only the long drive has a drift, and the single pose has no RPE either."""
    for scene, count in {"long": 500, "short": 100, "single": 1}.items():
        drives.tum(tmp_path / f"truth/{scene}.txt", range(count))
        drives.tum(tmp_path / f"run/{scene}.txt", range(count), errors=0.1)
    inputs = [str(tmp_path / folder / "{scene}.txt") for folder in ("truth", "run")]
    whole = evaluate(*inputs)
    assert "drift_deg_per_100m is over only 1 of 3 scenes" in " ".join(whole.notes)
    for scenes in (["short"], ["single"]):
        live = evaluate(*inputs, settings=Settings(scenes=scenes))
        chosen = combine([whole], scenes=scenes)
        pd.testing.assert_frame_equal(chosen.first.summary, live.first.summary)
        assert chosen.notes == live.notes
