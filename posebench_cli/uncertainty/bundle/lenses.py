"""The ways in which a camera's intrinsics can be wrong, as motions of its pixels.

Working in the image gives all camera models the same few terms. A model's own coefficients
would not do: those of a rational lens nearly cancel, and have no derivative at its poles.
"""

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.geometry.cameras import MODELS, Camera

PRIORS = {
    "focal": 0.1,
    "cx": 0.007,
    "cy": 0.007,
    "aspect": 0.02,
    "k1": 0.1,
    "k2": 0.1,
    "k3": 0.1,
    "p1": 0.01,
    "p2": 0.01,
}
"""Each term's standard deviation where the data say nothing, as a share of the image's radius.

The principal point's is a share of the focal length, where that is the longer of the two.
"""


def terms(camera: Camera) -> list[str]:
    """The terms that the camera's model has, and the next radial one. The focal length is first.

    A model that is too simple for its lens lacks that term above all, and bends the scene instead.
    """
    if camera.is_panorama:
        return []
    model = MODELS[camera.model]
    names = ["focal", "cx", "cy"]
    if model.num_focals == 2:
        names.append("aspect")
    num_radial = model.num_params - model.num_focals - 2 - len(model.tangential)
    names += ["k1", "k2", "k3"][: num_radial + 1]
    if model.tangential or "PRISM" in camera.model:
        names += ["p1", "p2"]
    return names


def jacobian(camera: Camera, pixels: Floats) -> Floats:
    """(terms, 2, n): how far the (n, 2) pixels move with each of the camera's terms."""
    if camera.is_panorama:
        return np.empty((0, 2, len(pixels)))
    radius = radius_px(camera)
    x, y = (pixels - camera.calibration[:2, 2]).T / radius
    squared = x * x + y * y
    zero = np.zeros(len(x))
    # A lens that is mounted askew moves the principal point by a share of its focal length.
    shift = zero + max(camera.focal_px / radius, 1)
    motions = {
        "focal": (x, y),
        "cx": (shift, zero),
        "cy": (zero, shift),
        "aspect": (x, -y),
        "k1": (x * squared, y * squared),
        "k2": (x * squared**2, y * squared**2),
        "k3": (x * squared**3, y * squared**3),
        "p1": (2 * x * y, squared + 2 * y * y),
        "p2": (squared + 2 * x * x, 2 * x * y),
    }
    return np.asarray(radius * np.array([motions[name] for name in terms(camera)]))


def radius_px(camera: Camera) -> float:
    """Half of the image's diagonal."""
    return float(np.hypot(*_middle(camera))) or camera.focal_px


def places(camera: Camera, pixels: Floats) -> Floats:
    """The (n, 2) pixels in coordinates that run from -1 to 1 across the image."""
    middle = _middle(camera)
    return (pixels - middle) / np.where(middle > 0, middle, radius_px(camera))


def _middle(camera: Camera) -> Floats:
    if camera.has_size:
        return np.array([camera.width, camera.height]) / 2
    return camera.calibration[:2, 2]
