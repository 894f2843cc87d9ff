"""The failures that a user sees as one message, each with its exit status."""


class PcvError(Exception):
    """The job failed, and the message says why."""

    exit_status = 1


class InputError(PcvError, ValueError):
    """Bad usage or input. The message names the file, line, cause and fix."""

    exit_status = 2


class Stopped(PcvError):
    """The job stopped early; the same command resumes it."""

    exit_status = 75
