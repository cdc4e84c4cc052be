"""The largest inputs that are accepted. Callers check them before they decode or allocate."""

from mitd_ros.errors import MitdError

MAX_PIXELS = 210_000_000  # the largest phone sensors have 200 megapixels
MAX_SIDE = 32_000  # OpenCV's warps hold positions in 16 bits
MAX_VIEWS = 64
MAX_TARGETS = 50_000
MAX_FILE_BYTES = 1 << 30  # a picture or a target file; videos and bags are streamed


def check_pixels(width: int, height: int, what: str) -> None:
    """Refuse an empty picture, or one beyond `MAX_PIXELS` or `MAX_SIDE`."""
    if width < 1 or height < 1:
        raise MitdError(f"{what} is empty ({width}x{height} pixels)")
    if width * height > MAX_PIXELS:
        raise MitdError(f"{what} has {width}x{height} pixels; the limit is {MAX_PIXELS // 10**6} megapixels")
    if max(width, height) > MAX_SIDE:
        raise MitdError(f"{what} has {width}x{height} pixels; the limit is {MAX_SIDE} a side")
