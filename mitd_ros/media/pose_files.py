"""Text files of poses."""

import math
import re
from pathlib import Path

import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.limits import MAX_CALIBRATION_BYTES
from mitd_ros.media.text_files import read_text

_COMMENT = re.compile(r"#(?!N/A|DIV/0!|[A-Z]+[!?]).*|\Asep=.*")  # a spreadsheet's first line, but not its errors
_WITH_DECIMAL_COMMA = re.compile(r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?")
_LAST_ROW = (0, 0, 0, 1)


def read_poses(path: Path, count: int) -> list[np.ndarray]:
    """So many 4x4 matrices, each as 16 numbers row by row or the first 12. Brackets and `#` comments are skipped."""
    text = _COMMENT.sub("", read_text(path, MAX_CALIBRATION_BYTES)).replace("\u2212", "-").replace('"', " ")
    if all(map(_WITH_DECIMAL_COMMA.fullmatch, text.replace(";", " ").split())):
        text = text.replace(",", ".")
    numbers = []
    for row, line in enumerate(text.split("\n"), 1):
        for word in re.sub(r"[\[\],;]", " ", line).split():
            try:
                numbers.append(float(word))
            except ValueError:
                numbers.append(math.nan)
            if not abs(numbers[-1]) < 1e12:
                raise MitdError(f"{path} must hold only the numbers of 4x4 matrices, but line {row} has {word[:40]!r}")
    if not numbers or len(numbers) not in (12 * count, 16 * count):
        raise MitdError(
            f"{path} has {len(numbers)} numbers, but {count} views need 16 each, or 12 without the last row"
        )
    if (
        len(numbers) % 16 == 0
        and len(numbers) < 16 * count
        and np.all(np.reshape(numbers, (-1, 4, 4))[:, 3] == _LAST_ROW)
    ):
        raise MitdError(f"{path} has {len(numbers) // 16} poses for {count} views")
    return [np.vstack([rows, np.eye(4)[len(rows) :]]) for rows in np.reshape(numbers, (count, -1, 4))]
