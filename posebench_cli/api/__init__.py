"""A thin function for each command, with its result type."""
