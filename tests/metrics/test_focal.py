import numpy as np
import pytest

from posebench_cli import InputError, Settings, evaluate
from tests.support import IDENTITY, one_view

POINTS = [(1, 0, 5), (0, 0.5, 5)]


@pytest.fixture
def reference(tmp_path):
    return one_view(tmp_path / "ref", "SIMPLE_PINHOLE 1000 800 500 500 400", POINTS)


def test_another_focal_length_is_told_and_counts_only_on_request(reference, tmp_path):
    longer = one_view(tmp_path / "own", "SIMPLE_PINHOLE 500 400 500 250 200", POINTS)
    plain, own = (
        evaluate(reference, longer, settings=Settings(own_cameras=b)) for b in (False, True)
    )
    assert (plain.value("median_reproj_px"), plain.value("median_focal_error")) == (0, 100)
    assert "differ from the reference's, by 100 %" in plain.first.remarks[-1]
    assert own.images.loc[0, ["max_reproj_px", "mean_reproj_px", "focal_error"]].tolist() == [
        100,
        75,
        100,
    ]
    assert "|own-cameras|" in own.signature


def test_the_same_camera_at_another_size_is_the_same(reference, tmp_path):
    halved = one_view(tmp_path / "own", "SIMPLE_PINHOLE 500 400 250 250 200", POINTS)
    result = evaluate(reference, halved, settings=Settings(own_cameras=True))
    assert (result.value("median_reproj_px"), result.value("median_focal_error")) == (0, 0)


def test_a_list_has_no_cameras(reference):
    assert "focal_error" not in evaluate(reference, {"a.jpg": IDENTITY}).images
    with pytest.raises(InputError, match="--own-cameras"):
        evaluate(reference, {"a.jpg": IDENTITY}, settings=Settings(own_cameras=True))


@pytest.mark.parametrize(
    ("camera", "scale", "resize"),
    [
        ("PINHOLE 518 518 {0} {0} 259 259", 0.518, "pad"),
        ("SIMPLE_PINHOLE 518 518 {0} 259 259", 0.518, "pad"),
        ("SIMPLE_PINHOLE 224 224 {0} 112 112", 0.28, "crop"),
        ("PINHOLE 500 300 {0} {0} 250 150", 0.5, "crop"),
    ],
)
@pytest.mark.parametrize("percent", [0, 4, -20, 25])
def test_a_centred_pad_or_crop_changes_no_error(
    camera, scale, resize, percent, reference, tmp_path
):
    focal_px = 500 * scale * (1 + percent / 100)
    own = one_view(tmp_path / "own", camera.format(focal_px), POINTS)
    images = evaluate(reference, own, settings=Settings(own_cameras=True, resize=resize)).images
    # The farther point lies 100 px from the centre.
    assert images.loc[0, ["max_reproj_px", "focal_error"]].tolist() == pytest.approx(
        [abs(percent)] * 2, abs=1e-9
    )


def test_a_stretched_image_is_stretched_back(reference, tmp_path):
    own = one_view(tmp_path / "own", "PINHOLE 400 400 200 250 200 200", POINTS)
    result = evaluate(reference, own, settings=Settings(own_cameras=True, resize="stretch"))
    assert "|resize:stretch|" in result.signature
    assert (result.value("median_reproj_px"), result.value("median_focal_error")) == (0, 0)


@pytest.mark.parametrize(
    "camera",
    [
        "SIMPLE_PINHOLE 800 1000 500 400 500",
        "PINHOLE 518 518 259 259 259 259",
        "PINHOLE 518 420 259 262.5 259 210",
    ],
)
def test_another_shape_is_not_guessed_at(camera, reference, tmp_path):
    own = one_view(tmp_path / "own", camera, POINTS)
    with pytest.raises(InputError, match="--resize pad, crop or stretch"):
        evaluate(reference, own, settings=Settings(own_cameras=True))
    result = evaluate(reference, own)
    assert result.images["focal_error"].isna().all()
    assert "--resize" in " ".join(result.notes)


def test_normalised_own_cameras_are_refused(reference, tmp_path):
    own = one_view(tmp_path / "own", "PINHOLE 1000 800 0.5 0.625 0.5 0.5", POINTS)
    with pytest.raises(InputError, match="not in pixels"):
        evaluate(reference, own, settings=Settings(own_cameras=True))


@pytest.mark.parametrize("scale", [1, 0.5])
def test_an_image_without_its_own_camera_fails(scale, tmp_path):
    for side in ("ref", "own"):
        for folder in ("poses", "calibration"):
            (tmp_path / side / folder).mkdir(parents=True)
        for frame in "ab":
            np.savetxt(tmp_path / side / f"poses/{frame}.pose.txt", np.eye(4))
    calibration = np.diag([scale, scale, 1]) @ [[500, 0, 500], [0, 500, 400], [0, 0, 1]]
    np.savetxt(tmp_path / "own/calibration/a.calibration.txt", calibration)
    camera = "SIMPLE_PINHOLE 1000 800 500 500 400"
    settings = Settings(own_cameras=True, points="virtual", camera=camera)
    result = evaluate(tmp_path / "ref", tmp_path / "own", settings=settings)
    assert result.images["max_reproj_px"].tolist() == [0, np.inf]
    assert result.images["focal_error"].tolist() == [0, np.inf]
    assert "no readable camera for 1 image" in " ".join(result.notes)
