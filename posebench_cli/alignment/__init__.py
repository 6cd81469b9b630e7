"""Estimate `ref_from_source` from pairs of points or cameras, and assess it by resampling."""
