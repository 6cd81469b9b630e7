"""The library: functions that run each command's stages in order."""
