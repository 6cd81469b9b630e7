"""The warp of the lens, on simulated models."""

import numpy as np
import pytest

from posebench_cli import read_reference
from posebench_cli.running import SERIAL
from posebench_cli.uncertainty.bundle import equations, network, warp
from tests.simulations import bundle as simulated
from tests.support import saved


def test_the_terms_are_orthogonal_and_have_the_priors_size():
    middles = np.linspace(-0.995, 0.995, 200)
    places = np.dstack(np.meshgrid(middles, middles)).reshape(-1, 2)
    motions = warp.motions_px(places, np.full(len(places), 2 / warp.PRIOR))
    products = np.tensordot(motions, motions, ([0, 1], [0, 1])) / len(places)
    assert products == pytest.approx(4 * np.eye(30), abs=0.02)


def test_a_pixel_outside_of_the_image_moves_as_the_border_does():
    outside, border = warp.motions_px(np.array([[40, -0.3], [1, -0.3]]), np.ones(2))
    assert (outside == border).all()


def test_a_term_pulls_as_keypoints_that_it_has_moved_do(rng, tmp_path):
    model = simulated.observed(simulated.around_object(rng), rng)
    amounts = rng.standard_normal(30)

    def gradients():
        part, _ = network.read(read_reference(saved(model, tmp_path)), SERIAL)
        return equations.reduce(part, SERIAL)[1]

    before = gradients()
    middle = np.array([simulated.WIDTH, simulated.HEIGHT]) / 2
    for image in model.images.values():
        pixels = np.array([keypoint.xy for keypoint in image.points2D])
        motions = warp.motions_px(pixels / middle - 1, np.full(len(pixels), np.hypot(*middle)))
        for keypoint, pixel in zip(image.points2D, pixels + motions @ amounts, strict=True):
            keypoint.xy = pixel
    change = gradients()[:, 0] - before[:, 0]
    assert before[:, 1:] @ amounts == pytest.approx(change, abs=0.005 * np.abs(change).max())
