"""The error for bad input, on the robot as everywhere else."""


class UserError(ValueError):
    """Bad input. The message names the cause, and the command line prints it without a traceback."""
