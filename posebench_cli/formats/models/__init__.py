"""Reconstructions and point clouds, other than COLMAP's."""
