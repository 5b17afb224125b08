"""The ways in which a fix cannot go on. Each message says what happened, then what to do."""


class NotebookAgentError(Exception):
    """Its message is meant for the user, and is shown without a traceback."""


class BadInput(NotebookAgentError):
    """A file, a request or a setting cannot be used."""


class KernelUnavailable(NotebookAgentError):
    """The live kernel is busy, dead or restarted."""


class ShadowUnavailable(NotebookAgentError):
    """Nothing can be tried, so any patch is `unverified`."""


class ConsentRefused(ShadowUnavailable):
    """There is no jail, and the user did not agree to a trial without one."""


class ProbeFailed(NotebookAgentError):
    """Our own code raised inside a kernel, or the kernel is not Python."""


class ModelError(NotebookAgentError):
    """The model's endpoint refused, or could not be reached."""


class TooMuch(BadInput):
    """Past one of the stated limits."""
