"""From the errors of one to n methods to their scores. It knows no camera and no file."""
