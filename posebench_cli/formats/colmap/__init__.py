"""COLMAP models. pycolmap's own reader is slow, and unsafe on damaged files."""
