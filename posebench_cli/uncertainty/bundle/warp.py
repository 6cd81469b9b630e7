"""The smooth warp by which a real lens departs from its camera model.

It is the same in all of the images, so more of them do not average it out. And the adjustment
absorbs much of it into the poses, so the residuals do not show its size. It is therefore not
fitted: each replicate draws a warp, and is adjusted under it.
"""

import numpy as np
from numpy.polynomial import legendre

from posebench_cli.arrays import Floats

PRIOR = 1e-4
"""Each term's root mean square over the image, as a share of the image's radius.

It was sized on Strecha's scanned scenes, which share one camera. Rendered images have no warp.
"""
_DEGREE = 4


def motions_px(places: Floats, radii_px: Floats) -> Floats:
    """(n, 2, terms): how far each term moves a pixel, at one standard deviation.

    The (n, 2) places run from -1 to 1 across the image. A term moves one coordinate by a product
    of Legendre's polynomials, so the terms are orthogonal over the image.
    """
    degrees = np.arange(_DEGREE + 1)
    # A polynomial grows fast outside of the image, where a wrong size can put a pixel.
    along_x, along_y = legendre.legvander(places.T.clip(-1, 1), _DEGREE) * np.sqrt(2 * degrees + 1)
    x_degrees, y_degrees = np.nonzero(degrees[:, None] + degrees <= _DEGREE)
    shifts_px = PRIOR * radii_px[:, None] * along_x[:, x_degrees] * along_y[:, y_degrees]
    motions = np.zeros((len(places), 2, 2, len(x_degrees)))
    motions[:, 0, 0] = shifts_px
    motions[:, 1, 1] = shifts_px
    return motions.reshape(len(places), 2, -1)
