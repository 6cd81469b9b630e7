"""Batched rotations: Hamilton unit quaternions (..., 4), w first."""

from collections.abc import Sequence

import numpy as np

from posebench_cli.arrays import Floats, median, stride


def normalise(wxyz: Floats) -> Floats:
    """Unit quaternions with w >= 0; NaN for a zero or non-finite one."""
    with np.errstate(all="ignore"):
        # Dividing by the largest part first keeps the squares from over- or underflowing.
        scaled = wxyz / np.copysign(np.abs(wxyz).max(axis=-1, keepdims=True), wxyz[..., :1])
        return scaled / np.linalg.norm(scaled, axis=-1, keepdims=True)


def inverse(wxyz: Floats) -> Floats:
    return wxyz * [1.0, -1.0, -1.0, -1.0]


def multiply(c_from_b: Floats, b_from_a: Floats) -> Floats:
    w, x, y, z = _components(c_from_b)
    s, i, j, k = _components(b_from_a)
    # The brackets cancel exactly in q times its own inverse.
    parts = [
        w * s - x * i - y * j - z * k,
        (w * i + x * s) + (y * k - z * j),
        (w * j + y * s) + (z * i - x * k),
        (w * k + z * s) + (x * j - y * i),
    ]
    return _joined(parts)


def rotate(wxyz: Floats, xyz: Floats) -> Floats:
    twice_cross = 2 * _cross(wxyz[..., 1:], xyz)
    return xyz + wxyz[..., :1] * twice_cross + _cross(wxyz[..., 1:], twice_cross)


def to_matrix(wxyz: Floats) -> Floats:
    w, x, y, z = _components(wxyz)
    columns = [
        *(1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)),
        *(2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)),
        *(2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)),
    ]
    # Adding zero turns -0 into 0, which would otherwise be printed with its sign.
    return (_joined(columns) + 0.0).reshape(*wxyz.shape[:-1], 3, 3).mT


def nearest(matrix: Floats) -> Floats:
    """The rotation R that maximises trace(R^T matrix), never a reflection; (..., 3, 3) in.

    That trace is a quadratic form in the quaternion, so the answer is its top eigenvector.
    """
    trace = np.trace(matrix, axis1=-2, axis2=-1)
    form = np.empty((*matrix.shape[:-2], 4, 4))
    form[..., 0, 0] = trace
    form[..., 0, 1:] = form[..., 1:, 0] = (matrix - matrix.mT)[..., [2, 0, 1], [1, 2, 0]]
    form[..., 1:, 1:] = matrix + matrix.mT - trace[..., None, None] * np.eye(3)
    return normalise(np.linalg.eigh(form).eigenvectors[..., -1])


def mean(wxyz: Floats) -> Floats:
    """The chordal mean over the last batch axis: (..., n, 4) to (..., 4)."""
    return normalise(np.linalg.eigh(wxyz.mT @ wxyz).eigenvectors[..., -1])


def medoid(wxyz: Floats) -> Floats:
    """A rotation at the heart of the majority, among up to 32 tried: (..., n, 4) to (..., 4)."""
    tried = wxyz[..., :: stride(wxyz.shape[-2], 32), :]
    closeness = median(np.abs(tried @ wxyz.mT), axis=-1)
    best = closeness.argmax(axis=-1)
    return np.take_along_axis(tried, best[..., None, None], axis=-2)[..., 0, :]


def exp(vector_rad: Floats) -> Floats:
    half_angle = np.linalg.norm(vector_rad, axis=-1, keepdims=True) / 2
    return np.concatenate([np.cos(half_angle), np.sinc(half_angle / np.pi) * vector_rad / 2], -1)


def log(wxyz: Floats) -> Floats:
    sinc = np.sinc(angle_rad(wxyz)[..., None] / (2 * np.pi))
    return 2 * wxyz[..., 1:] / np.copysign(sinc, wxyz[..., :1])


def angle_rad(wxyz: Floats) -> Floats:
    """Accurate near 0 and near pi, unlike the arccosine of a trace."""
    return 2 * np.arctan2(np.linalg.norm(wxyz[..., 1:], axis=-1), np.abs(wxyz[..., 0]))


def angle_between_rad(a_wxyz: Floats, b_wxyz: Floats) -> Floats:
    return angle_rad(multiply(a_wxyz, inverse(b_wxyz)))


def log_steps(wxyz: Floats, turns_rad: Floats) -> Floats:
    """How log R moves when R becomes exp(turn) R, for small (n, 3) turns.

    This is the inverse of the left Jacobian, which has no jump at half a turn.
    """
    vector = log(wxyz)
    angle = max(float(np.linalg.norm(vector)), 1e-4)
    across = np.cross(vector, turns_rad)
    second_order = (1 - angle / 2 / np.tan(angle / 2)) / angle**2
    return turns_rad - across / 2 + second_order * np.cross(vector, across)


def _cross(a: Floats, b: Floats) -> Floats:
    """On a few vectors, `np.cross` spends most of its time on moving axes."""
    x, y, z = _components(a)
    i, j, k = _components(b)
    return _joined([y * k - z * j, z * i - x * k, x * j - y * i])


def _components(vectors: Floats) -> list[Floats]:
    return [vectors[..., axis] for axis in range(vectors.shape[-1])]


def _joined(components: Sequence[Floats]) -> Floats:
    """The reverse of `_components`, with less cost a call than `np.stack`."""
    vectors = np.empty((*components[0].shape, len(components)))
    for axis, component in enumerate(components):
        vectors[..., axis] = component
    return vectors
