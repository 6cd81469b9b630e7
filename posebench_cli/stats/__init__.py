"""Intervals and paired tests for values in sequences. Nothing here knows of cameras."""
