"""The largest inputs that are accepted. Callers check them before they decode or allocate."""

from mitd_ros.errors import MitdError

MAX_PIXELS = 210_000_000  # the largest phone sensors have 200 megapixels
MAX_SIDE = 32_000  # OpenCV's warps hold positions in 16 bits
MAX_VIEWS = 64
MAX_TARGETS = 100_000
MAX_COMPARED_TARGETS = 500  # of a list that names each one's look-alikes
MAX_FILE_BYTES = 1 << 30  # a picture or a target file; videos and bags are streamed
MAX_CALIBRATION_BYTES = 1 << 20  # or a file of poses; OpenCV's have some 100 KB with their chessboards' corners
MAX_MESH_BYTES = 1 << 28  # a mesh's files together; parsing takes several times as much memory
MAX_TRIANGLES = 2_000_000
MAX_VERTICES = 3 * MAX_TRIANGLES
MAX_TEXTURES = 64
MAX_TEXELS = 300_000_000  # of a mesh's textures together


def check_pixels(width: int, height: int, what: str) -> None:
    """Refuse an empty picture, or one beyond `MAX_PIXELS` or `MAX_SIDE`."""
    if width < 1 or height < 1:
        raise MitdError(f"{what} is empty ({width}x{height} pixels)")
    if width * height > MAX_PIXELS:
        raise MitdError(f"{what} has {width}x{height} pixels; the limit is {MAX_PIXELS // 10**6} megapixels")
    if max(width, height) > MAX_SIDE:
        raise MitdError(f"{what} has {width}x{height} pixels; the limit is {MAX_SIDE} a side")


def check_mesh_size(what: str, *, vertices: int = 0, triangles: int = 0, textures: int = 0) -> None:
    """Refuse a mesh beyond `MAX_VERTICES`, `MAX_TRIANGLES` or `MAX_TEXTURES`."""
    for count, limit, noun in (
        (triangles, MAX_TRIANGLES, "triangles"),
        (vertices, MAX_VERTICES, "vertices"),
        (textures, MAX_TEXTURES, "textures"),
    ):
        if count > limit:
            raise MitdError(f"{what} has {count} {noun}; the limit is {limit}, so simplify it in a mesh editor")
