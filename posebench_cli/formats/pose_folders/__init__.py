"""Datasets that have a pose file for each frame: 7-Scenes, 12-Scenes, RIO10, ScanNet and ACE's."""
