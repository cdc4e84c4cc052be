"""The errors that bad input raises. Each message names the cause and, where there is one, the cure."""


class MitdError(ValueError):
    """Input that cannot be used. The command line and the nodes show these without a traceback."""


class EnrollmentError(MitdError):
    """A target could not be enrolled. The library is as it was."""


class LibraryError(MitdError):
    """A library folder or a target file could not be read or written, or a target is not there."""
