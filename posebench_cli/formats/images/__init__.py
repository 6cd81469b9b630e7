"""Depth maps and photos."""
