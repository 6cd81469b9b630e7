"""A module for each file format. No code outside this package knows how a format is spelled."""
