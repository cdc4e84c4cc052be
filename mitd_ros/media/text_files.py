"""Text files that users give."""

from pathlib import Path

from mitd_ros.errors import MitdError
from mitd_ros.limits import MAX_FILE_BYTES


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """Read UTF-8, with or without a byte order mark. Raises `MitdError`."""
    try:
        if path.stat().st_size > limit:
            raise MitdError(f"{path} is larger than the limit of {limit >> 20} MiB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise MitdError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise MitdError(f"{path} is not UTF-8 text; save it as UTF-8") from error
