"""Text as pixels. OpenCV's own font has only ASCII, and targets may be named in any script."""

from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

# Pillow looks for these in the system's font folders. A desktop Ubuntu has the first two.
_FONTS = ("DejaVuSans.ttf", "NotoSansCJK-Regular.ttc", "wqy-microhei.ttc", "DroidSansFallbackFull.ttf")


@lru_cache(maxsize=256)
def lettering(text: str, height: int) -> np.ndarray:
    """One line about `height` pixels high, white on black with a margin. Without a font for it, it is escaped."""
    margin = height // 4
    font = None if text.isascii() else _font_for("".join(sorted(set(text) - set("0123456789"))), height)
    if font is not None:
        sheet = Image.new("L", (int(font.getlength(text)) + 2 * margin, height + 2 * margin))
        ImageDraw.Draw(sheet).text((margin, height), text, 255, font, anchor="ls")
        return np.asarray(sheet)
    text, scale, thickness = text.encode("ascii", "backslashreplace").decode(), height / 30, max(height // 14, 1)
    (width, _), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, thickness)
    ink = np.zeros((height + 2 * margin, width + 2 * margin), np.uint8)
    return cv2.putText(ink, text, (margin, height), cv2.FONT_HERSHEY_SIMPLEX, scale, (255,), thickness, cv2.LINE_AA)


@lru_cache(maxsize=256)
def _font_for(letters: str, height: int) -> ImageFont.FreeTypeFont | None:
    for name in _FONTS:
        try:
            font = ImageFont.truetype(name, height)
        except OSError:
            continue
        missing = bytes(font.getmask("\uffff"))  # no font has it, so this is the mark for a missing letter
        if all(bytes(font.getmask(letter)) != missing for letter in letters):
            return font
    return None
