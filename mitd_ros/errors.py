"""The errors that bad input raises. Each message names the cause and, where there is one, the cure."""

_NO_MEMORY = ("Insufficient memory", "bad_alloc")


class MitdError(ValueError):
    """Input that cannot be used. The command line and the nodes show these without a traceback."""


class EnrollmentError(MitdError):
    """A target could not be enrolled. The library is as it was."""


class LibraryError(MitdError):
    """A library folder or a target file could not be read or written, or a target is not there."""


def is_out_of_memory(error: BaseException) -> bool:
    """Whether an allocation failed. OpenCV says so only in the text of its own kind of error."""
    is_opencvs = type(error).__module__ == "cv2"
    return isinstance(error, MemoryError) or (is_opencvs and any(words in str(error) for words in _NO_MEMORY))
