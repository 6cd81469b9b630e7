"""A module for each family of metrics; `families` lists them."""
