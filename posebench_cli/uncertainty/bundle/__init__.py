"""How well the reference's poses are known when its points and intrinsics are uncertain too.

`network` chooses the images, `unknowns` says what is free, `warp` what the lenses' models
lack, `equations` linearises the bundle adjustment, `resampling` makes replicates, `gauge` aligns
them, and `floors` summarises them.
"""

from posebench_cli.uncertainty.bundle.floors import BundleFloors, measure

__all__ = ["BundleFloors", "measure"]
