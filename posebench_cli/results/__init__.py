"""What the commands find, as plain data. The outputs read nothing else."""
