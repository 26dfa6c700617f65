"""The errors whose message alone tells a user what to do."""


class PipelineError(Exception):
    """Base of every error that is shown without a traceback."""


class UsageError(PipelineError):
    """The call itself is wrong: an option, a profile, a manifest or a timeline file."""


class RecordingError(PipelineError):
    """One recording cannot be processed; the others can."""


class InvalidRowsError(RecordingError):
    """A stage made rows that fail their table's checks."""


class DamageError(RecordingError):
    """A stored file is not as it was written. The message names it."""


class ModelError(PipelineError):
    """A model or its server cannot be loaded or reached."""
