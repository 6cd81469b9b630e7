"""The pose files of radiance fields and Gaussian splatting."""
