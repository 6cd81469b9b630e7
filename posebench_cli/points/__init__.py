"""The 3D points by which an image is scored: a module for each source of them."""
