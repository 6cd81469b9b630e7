"""The only code that prints or exits. Commands import their work late, for a quick --help."""
