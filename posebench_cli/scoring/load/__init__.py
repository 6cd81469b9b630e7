"""From what the user gives to matched scenes."""
