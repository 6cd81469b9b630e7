"""Rotations, poses, cameras and projection. Nothing here knows of files, names or settings."""
