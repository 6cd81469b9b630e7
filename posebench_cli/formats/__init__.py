"""A module a file format. No code outside this package knows one."""
