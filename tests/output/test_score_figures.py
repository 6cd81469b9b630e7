"""The figure of `eval`, `compare` and `table`: its layout, its colours and its runs."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from posebench_cli.formats.tables import sheet
from posebench_cli.output.plots import contents, figures, paper
from posebench_cli.output.tables.wide_table import Layout
from posebench_cli.report_data import prepare
from posebench_cli.results.references import Reference
from tests import drives, oracle, support
from tests.output.scoring import ON_A_FEW, scored
from tests.support import posebench

COLOURS = [figures.line_style(place)["color"] for place in range(8)]
EXACT = support.shifted([0] * 6)


def figure_of(*scorings, **layout):
    references = [
        Reference(title=f"R{number}", scores=each.scores) for number, each in enumerate(scorings)
    ]
    return paper.scores(contents.of(references, Layout(**layout)))


def legend_of(figure):
    """The colour of each line, by its text."""
    (legend,) = figure.legends
    entries = zip(legend.get_texts(), legend.legend_handles, strict=True)
    return {" ".join(text.get_text().split()): line.get_color() for text, line in entries}


def titles_of(figure):
    return [" ".join(axes.get_title().split()) for axes in figure.axes if axes.get_title()]


def words_of(path):
    return re.findall("<!-- (.*) -->", Path(path).read_text())


def in_scenes(count, **settings):
    reference = {f"s{index:02}": EXACT for index in range(count)}
    methods = {"ours": dict.fromkeys(reference, support.shifted([0.1] * 6))}
    return scored(reference, methods, no_intervals=True, **settings)


@pytest.fixture
def flights(tmp_path, monkeypatch):
    """Two scenes. Each run of `many` is off by its own distance, and `one` has a single run."""
    monkeypatch.chdir(tmp_path)
    for scene, distances in {"a": [0.3, 0.1, 0.2], "b": [0.2, 0.9, 0.1]}.items():
        drives.tum(Path(f"truth/{scene}.txt"))
        drives.tum(Path(f"one/{scene}.txt"), errors=0.05)
        for run, distance in enumerate(distances):
            drives.tum(Path(f"many/{scene}/run{run}.txt"), errors=distance)


@pytest.mark.parametrize(
    "line",
    [
        "compare ref rough.txt incomplete.txt --uncertainty --resamples 20",
        "compare ref rough.txt precise.txt --pairs vggt --no-intervals",
        "eval ref rated.txt --confidence-column 9 --no-intervals",
    ],
)
def test_a_stored_result_gives_the_same_bytes(line, sample):
    poses = [x for x in Path("rough.txt").read_text().splitlines() if not x.startswith("#")]
    Path("rated.txt").write_text("".join(f"{pose} {i}\n" for i, pose in enumerate(poses)))
    posebench(f"{line} {ON_A_FEW} --json stored.json --plot live.svg")
    posebench("table stored.json --plot stored.svg")
    assert Path("stored.svg").read_bytes() == Path("live.svg").read_bytes()


def test_results_that_were_stored_apart_give_the_figure_of_compare(flights):
    methods = ["'many=many/{scene}/run*.txt'", "one=one/{scene}.txt"]
    posebench(f"compare truth/{{scene}}.txt {' '.join(methods)} --no-intervals --plot live.svg")
    for index, method in enumerate(methods):
        posebench(f"eval truth/{{scene}}.txt {method} --no-intervals --json {index}.json")
    posebench("table 0.json 1.json --plot stored.svg")
    assert Path("stored.svg").read_bytes() == Path("live.svg").read_bytes()
    names = [word for word in words_of("live.svg") if word.endswith(".txt")]
    assert names == ["run2.txt", "run0.txt"]


def test_a_method_keeps_its_colour_whatever_its_rank(tmp_path):
    methods = {"worst": support.shifted([9] * 6), "best": EXACT}
    scoring = scored(EXACT, methods, no_intervals=True)
    assert scoring.scores.ranked == ["best", "worst"]
    assert legend_of(figure_of(scoring)) == {"worst": COLOURS[0], "best": COLOURS[1]}
    assert prepare.for_report(scoring).charts.places == {"worst": 0, "best": 1}

    (tmp_path / "sheet.csv").write_text("method,0.25/2°\nOld,1.5\nBEST,\n")
    by_sheet = figure_of(scoring, sheet=sheet.read(tmp_path / "sheet.csv"))
    assert legend_of(by_sheet) == {"best": COLOURS[1], "worst": COLOURS[2]}


def test_a_method_that_the_report_leaves_out_keeps_its_place():
    methods = {f"m{index}": support.shifted([9 if index == 0 else 0] * 6) for index in range(9)}
    places = prepare.for_report(scored(EXACT, methods, no_intervals=True)).charts.places
    assert places == {f"m{index}": index for index in range(1, 9)}


def test_references_stand_side_by_side_and_share_the_methods_colours():
    both = scored(EXACT, {"a": EXACT, "b": EXACT}, no_intervals=True)
    figure = figure_of(both, scored(EXACT, {"b": EXACT}, no_intervals=True))
    assert titles_of(figure) == ["R0", "R1"]
    assert [line.get_color() for line in figure.axes[1].lines] == [COLOURS[1]]
    assert list(legend_of(figure)) == ["a", "b"]


def test_scenes_give_a_grid_at_a_pages_width_with_each_scenes_own_curve():
    errors = {"near": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6], "far": [1, 2, 3]}
    reference = {scene: support.shifted([0] * len(own)) for scene, own in errors.items()}
    ours = {scene: support.shifted(own) for scene, own in errors.items()}
    figure = figure_of(scored(reference, {"ours": ours}, no_intervals=True))
    assert figure.get_figwidth() == figures.PAGE_INCHES
    assert len(figure.legends) == 1
    curves = dict(zip(titles_of(figure), figure.axes, strict=False))
    thresholds, mean = curves.pop("Mean over 2 scenes").lines[0].get_data()
    expected = {x: 100 * np.mean(own < thresholds[:, None], axis=1) for x, own in errors.items()}
    assert mean == pytest.approx(np.mean(list(expected.values()), axis=0))
    for scene, percents in expected.items():
        assert curves[scene].lines[0].get_ydata() == pytest.approx(percents)


def test_too_many_scenes_give_their_mean_unless_groups_chooses_some():
    scoring = in_scenes(15)
    figure = figure_of(scoring)
    assert titles_of(figure) == ["Mean over 15 scenes"]
    assert figure.get_figwidth() == figures.COLUMN_INCHES
    chosen = figure_of(scoring, groups="s07,First=s00,all")
    assert titles_of(chosen) == ["s07", "First", "15 scenes pooled"]


def test_too_many_trajectories_are_cut_short_and_say_so():
    charts = contents.of([Reference(scores=in_scenes(13, metrics=["ate_rmse"]).scores)], Layout())
    assert (len(charts.trajectories), charts.omission) == (12, "The first 12 of 13 scenes")


def test_pooled_pairs_weigh_each_scene_by_its_pairs(rng):
    truth = {"large": support.random_poses(rng, 10), "small": support.random_poses(rng, 4)}
    ours = {"large": support.disturbed(truth["large"], rng, 3, 0.3), "small": truth["small"]}
    scoring = scored(truth, {"ours": ours}, pairs="vggt", no_intervals=True)
    degrees, shown = figure_of(scoring, groups="all").axes[0].lines[0].get_data()
    errors = np.concatenate([oracle.pair_errors(truth[x], ours[x], "vggt") for x in truth])
    assert shown == pytest.approx(100 * np.mean(errors.max(axis=1) < degrees[:, None], axis=1))


def test_the_median_run_is_drawn_and_named_with_its_error_against_time(flights):
    runs = [f"many/a/run{run}.txt" for run in range(3)]
    figure = figure_of(scored("truth/a.txt", {"ours": runs}, no_intervals=True), unit="cm")
    assert list(legend_of(figure)) == ["reference", "ours, median of 3 runs: run2.txt"]
    above, below = figure.axes
    assert (above.get_xlabel(), below.get_xlabel()) == ("x (m)", "Time (s)")
    assert " ".join(below.get_ylabel().split()) == "Position error (cm)"
    (line,) = below.lines
    assert line.get_xdata() == pytest.approx(drives.FRAMES / 10, abs=1e-3)
    assert line.get_ydata() == pytest.approx(20)


def test_a_run_has_one_name_in_the_figure_and_in_the_report(flights):
    runs = [drives.tum(Path(f"seed{x}/out/run{x}.txt"), errors=x / 10) for x in (1, 3, 2)]
    scoring = scored("truth/a.txt", {"ours": runs}, no_intervals=True)
    assert "ours, median of 3 runs: run2.txt" in legend_of(figure_of(scoring))
    assert prepare.for_report(scoring).images.outcomes["ours"].runs[2].names[0] == "run2.txt"


def test_a_gap_is_not_bridged_and_a_lost_run_says_so(flights):
    drives.tum(Path("gap.txt"), np.r_[0:80, 120:200], errors=0.1)
    drives.tum(Path("short.txt"), np.arange(20), errors=0.1)
    figure = figure_of(
        scored("truth/a.txt", {"gap": "gap.txt", "short": "short.txt"}, no_intervals=True)
    )
    gap, short = figure.axes[1].lines
    assert np.flatnonzero(np.isnan(gap.get_ydata())).tolist() == [80]
    assert np.isnan(short.get_ydata()).all()
    assert "short: lost" in legend_of(figure)


def test_a_run_that_diverges_does_not_hide_the_others(flights):
    drives.tum(Path("wild.txt"), errors=np.geomspace(0.1, 1e4, 200))
    methods = {"a": "one/a.txt", "b": "wild.txt"}
    above, below = figure_of(scored("truth/a.txt", methods, no_intervals=True)).axes
    assert max(above.dataLim.size) < 20
    assert below.get_yscale() == "log"


def test_the_path_has_the_fit_of_the_ate_where_that_is_its_own(rng):
    centres = rng.normal(size=(30, 3)) * [5, 0, 5]
    estimates = centres + rng.normal(size=(30, 3)) * [0.01, 0, 0.01]
    estimates[7, 0] += 20
    truth, ours = (
        {f"{i}.png": [0, 1, 0, 0, *centre * [-1, 1, 1]] for i, centre in enumerate(each)}
        for each in (centres, estimates)
    )
    scoring = scored(truth, {"ours": ours}, align="sim3", metrics=["ate_rmse"], no_intervals=True)
    reference, drawn = (line.get_xydata() for line in figure_of(scoring).axes[0].lines)
    rmse = np.sqrt(np.mean(np.sum((drawn - reference) ** 2, axis=1)))
    assert rmse == pytest.approx(scoring.scores.first.value("ate_rmse", "all"), rel=1e-3)


def test_unit_acts_on_the_figure_even_if_the_table_has_no_lengths(sample):
    posebench(f"eval ref rough.txt {ON_A_FEW} --no-intervals --json a.json")
    line = "table a.json --metrics pose@0.25/2 --unit mm --plot a.svg"
    assert "--unit has no effect" in posebench(line).stderr
    posebench(f"{line} --rank-by pose@0.25/2")
    assert "Position error (mm)" in words_of("a.svg")


def test_a_result_without_errors_is_refused_with_a_remedy(flights):
    posebench("eval truth/a.txt one/a.txt --no-intervals --json open.json")
    posebench("eval truth/a.txt one/a.txt --summary-only --json secret.json")
    earlier = json.loads(Path("open.json").read_text())
    del earlier["errors"]
    Path("earlier.json").write_text(json.dumps(earlier))
    remedies = {
        "open.json --summary-only": "--summary-only keeps back",
        "secret.json": "again without --summary-only",
        "earlier.json": "again with this version",
    }
    for given, remedy in remedies.items():
        done = posebench(f"table {given} --plot a.png")
        assert (done.exit_code, done.stdout) == (2, "")
        assert remedy in done.stderr
    assert not Path("a.png").exists()
