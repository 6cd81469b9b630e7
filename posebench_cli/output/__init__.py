"""Results as text and bytes. Nothing here prints or writes a file."""
