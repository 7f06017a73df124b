"""The two ways a job can fail. What a judged program does is an outcome, never one of these."""


class ScgError(Exception):
    """A failure whose message names the cause and the next step."""

    exit_status = 2


class InputError(ScgError, ValueError):
    """A file, flag or argument cannot be used as given."""


class EnvironmentFault(ScgError):
    """The sandbox, the disk, a package or a model server failed. No verdict may come of it."""

    exit_status = 3
