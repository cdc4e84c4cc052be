"""Text files of poses."""

import re
from pathlib import Path

import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.media.text_files import read_text


def read_poses(path: Path, count: int) -> list[np.ndarray]:
    """So many 4x4 matrices, each as 16 numbers row by row or the first 12. Brackets and `#` comments are skipped."""
    words = re.sub(r"#.*|[\[\],;]", " ", read_text(path)).split()
    try:
        numbers = np.array([float(word) for word in words])
    except ValueError as error:
        raise MitdError(f"{path} must hold only the numbers of 4x4 matrices: {error}") from error
    if len(numbers) not in (12 * count, 16 * count):
        raise MitdError(
            f"{path} has {len(numbers)} numbers, but {count} views need 16 each, or 12 without the last row"
        )
    return [np.vstack([rows, np.eye(4)[len(rows) :]]) for rows in numbers.reshape(count, -1, 4)]
