"""Several runs, lost runs and trajectories: the counts, rows and drawings agree."""

import numpy as np
import pytest

from posebench_cli.names import distinct_file_names
from tests.output.report.pages import click_middle, column, report, report_on, texts
from tests.output.scoring import scored

FIRST_STAMP = 1403636579


def trajectory(path, frames, errors):
    """Four poses a second, which are so far to the side of the path."""
    frames = np.array(frames)
    rows = np.zeros((len(frames), 8))
    rows[:, :4] = np.transpose([FIRST_STAMP + frames / 4, 10 * frames, 0 * frames, frames % 7])
    rows[:, 2] = errors
    rows[:, 6] = 1  # A half turn, since a file without any holds positions alone.
    np.savetxt(path, rows, fmt="%.6f")
    return path


@pytest.fixture(scope="module")
def with_lost_runs(tmp_path_factory):
    """The lost run is exact for as long as it lasts."""
    folder = tmp_path_factory.mktemp("lost")
    whole = trajectory(folder / "run0.txt", range(200), 30 * np.sin(range(200)))
    short = trajectory(folder / "run1.txt", range(10), 0)
    methods = {"steady": whole, "mixed": [whole, short], "gone": short}
    truth = trajectory(folder / "truth.txt", range(200), 0)
    return report(scored(truth, methods, no_intervals=True))


def test_a_trajectory_has_a_threshold_that_suits_it_and_names_its_lost_run(visit, with_lost_runs):
    page = visit(with_lost_runs)
    threshold = float(page.inner_text("#places h2").split()[2])
    assert threshold == pytest.approx(np.quantile(abs(30 * np.sin(range(200))), 0.9), rel=0.03)
    assert page.locator("#places [data-method=steady] .dots").count() > 4
    assert texts(page, "#lost-runs li") == ["gone: run1.txt.", "mixed: run1.txt."]
    page.fill("#filter", "mixed lost")
    assert set(column(page, "run")) == {"run1.txt"}
    assert any("run1.txt, a lost run" in text for text in texts(page, "#viewer figcaption"))


def test_a_lost_run_solves_nothing(visit, with_lost_runs):
    page = visit(with_lost_runs)
    threshold = page.inner_text("#places h2").removeprefix("Failures at ")
    solves = abs(30 * np.sin(range(200))) < float(threshold.split()[0])
    assert set(texts(page, "#places figcaption")) == {
        f"steady fails {200 - solves.sum()} of 200",
        f"mixed fails {200 - solves[10:].sum()} of 200",
        "gone fails 10 of 10",
    }
    assert texts(page, ".duels td") == [str(solves[:10].sum()), "0"] * 2
    assert page.locator("#places [data-method=gone] .solved").count() == 0
    page.fill("#filter", "lost")
    assert column(page, f"at {threshold}") == ["failed"] * 20


def test_a_trajectory_is_listed_by_its_seconds_beside_its_stamps(visit, with_lost_runs):
    stamp = f"{FIRST_STAMP + 12.5:.6f}"
    page = visit(with_lost_runs, f"#image={stamp}")
    assert texts(page, "#images tbody a") == ["12.5 s"] * 2
    assert column(page, "name") == [stamp] * 2
    assert texts(page, "#viewer h3") == [f"12.5 s {stamp}"]
    assert all(text.endswith(" s") for text in texts(page, "#worst .card a, .pair a"))
    page.fill("#filter", "steady")
    page.click("#images th.time")
    assert column(page, "time")[::20] == ["0.0 s", "5.0 s", "10.0 s", "15.0 s", "20.0 s"]


def test_a_map_answers_only_with_a_pose_of_its_own_method(visit, tmp_path):
    methods = {
        "even": trajectory(tmp_path / "even.txt", range(0, 600, 2), 0.1),
        "odd": trajectory(tmp_path / "odd.txt", range(1, 600, 2), 0.1),
    }
    truth = trajectory(tmp_path / "truth.txt", range(600), 0)
    page = visit(report(scored(truth, methods, no_intervals=True)))
    for label in methods:
        click_middle(page, page.locator(f"#places .map[data-method={label}]"))
        assert texts(page, "#viewer .card strong") == [label]


def test_a_count_its_rows_and_their_drawings_follow_one_rule(visit, tmp_path):
    """The runs have different poses, so an image has from one to four votes."""
    rng = np.random.default_rng(0)
    has_pose = rng.random((2, 4, 30)) < 0.7
    is_far = rng.random((2, 4, 30)) < 0.4
    methods = {
        label: [
            trajectory(tmp_path / f"{label}{run}.txt", np.flatnonzero(has), 0.1 + far[has])
            for run, (has, far) in enumerate(zip(has_pose[index], is_far[index], strict=True))
        ]
        for index, label in enumerate("ab")
    }
    truth = trajectory(tmp_path / "truth.txt", range(30), 0)
    settings = {"pose_thresholds": [(0.5, 5)], "min_coverage": 0, "no_intervals": True}
    page = visit(report(scored(truth, methods, **settings)))
    votes = has_pose.sum(axis=1)
    ayes = (has_pose & ~is_far).sum(axis=1)
    solves = 2 * ayes > votes
    frames = np.flatnonzero(solves[0] & ~solves[1] & (votes[1] > 0))
    assert (ayes[0, frames] <= 2).any()

    count = page.locator(".duels [data-filter='a solves, b fails']")
    assert count.inner_text() == str(len(frames))
    count.click()
    shown = [round(4 * (float(name) - FIRST_STAMP)) for name in column(page, "name")]
    assert sorted(shown) == frames.tolist()
    for frame, run, link in zip(
        shown, column(page, "run"), page.locator("#images tbody a").all(), strict=True
    ):
        assert run in {f"b{each}.txt" for each in np.flatnonzero((has_pose & is_far)[1, :, frame])}
        link.dispatch_event("click")
        verdicts = [text.split()[:2] for text in texts(page, "#viewer .card figcaption")]
        assert sorted(verdicts) == [["a", "solved"], ["b", "failed"]]
    assert page.text_content("main").count("most of its runs") == 1


def test_an_error_that_rounds_to_the_threshold_is_solved_in_its_drawing_too(visit):
    page = visit(
        report_on({"a.png": [1, 0, 0, 0, 0, 0, 0]}, {"a.png": [1, 0, 0, 0, 0.2499999, 0, 0]})
    )
    assert column(page, "times the threshold") == ["1"]
    assert texts(page, "#viewer .badge") == ["solved at 0.25/2°"]


def test_the_notes_speak_only_of_what_the_page_has(visit, tmp_path, compared):
    runs = [trajectory(tmp_path / f"run{run}.txt", range(9), run) for run in range(3)]
    truth = trajectory(tmp_path / "truth.txt", range(9), 0)
    page = visit(report_on(truth, runs, over_runs="median"))
    assert "A curve is the median over the runs" in page.inner_text("#curves")
    assert "An arrow runs" not in page.inner_text("#worst")
    assert "An arrow runs" in compared[1]


@pytest.mark.parametrize(
    ("sources", "names"),
    [
        (["/data/run0.txt", "/data/run3.txt"], ["run0.txt", "run3.txt"]),
        (
            ["/data/seed1/poses.txt", "/data/seed2/poses.txt"],
            ["seed1/poses.txt", "seed2/poses.txt"],
        ),
        (["poses.txt", "old/poses.txt"], ["poses.txt", "old/poses.txt"]),
        (["poses in memory", "poses in memory"], ["run 1", "run 2"]),
    ],
)
def test_a_run_is_called_by_its_file(sources, names):
    assert distinct_file_names(sources) == names
