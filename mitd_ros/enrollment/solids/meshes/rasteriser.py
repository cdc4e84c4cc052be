"""Kernels that draw triangles: a depth buffer at several samples a pixel, then mipmapped textures."""

import math

import numpy as np

from mitd_ros.vision.simd.jit import kernel, step

SAMPLES = 2  # a pixel and axis
_EMPTY = -1
_SLACK = 1e-7  # of barycentric coordinates, so that no sample falls between two triangles
_DEPTH_STEP = 0.02  # relative; samples of a pixel that differ more lie on two surfaces, and the nearer one counts


@step
def _doubled_area(seen: np.ndarray, a: int, b: int, c: int) -> float:
    """Negative for a triangle seen from outside, since rows run downward."""
    return (seen[b, 0] - seen[a, 0]) * (seen[c, 1] - seen[a, 1]) - (seen[c, 0] - seen[a, 0]) * (seen[b, 1] - seen[a, 1])


@kernel
def rasterise(seen: np.ndarray, triangles: np.ndarray, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The nearest triangle of each sample, and there 1/z and the weights of its second and third corner.

    `seen` holds each point's column, row and 1/z. Triangles that reach behind the camera are skipped.
    """
    nearest, weights = np.full((rows, columns), _EMPTY, np.int32), np.zeros((rows, columns, 3), np.float32)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        ax, ay, bx, by, cx, cy = seen[a, 0], seen[a, 1], seen[b, 0], seen[b, 1], seen[c, 0], seen[c, 1]
        area = _doubled_area(seen, a, b, c)
        if not (abs(area) > 1e-12 and min(seen[a, 2], seen[b, 2], seen[c, 2]) > 0):
            continue
        left, right = math.ceil(max(min(ax, bx, cx), 0.0)), math.floor(min(max(ax, bx, cx), columns - 1.0))
        top, bottom = math.ceil(max(min(ay, by, cy), 0.0)), math.floor(min(max(ay, by, cy), rows - 1.0))
        for y in range(top, bottom + 1):
            for x in range(left, right + 1):
                to_b = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area
                to_c = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area
                if min(to_b, to_c, 1 - to_b - to_c) < -_SLACK:
                    continue
                near = (1 - to_b - to_c) * seen[a, 2] + to_b * seen[b, 2] + to_c * seen[c, 2]
                if near > weights[y, x, 0]:
                    nearest[y, x], weights[y, x, 0] = index, near
                    weights[y, x, 1], weights[y, x, 2] = to_b * seen[b, 2] / near, to_c * seen[c, 2] / near
    return nearest, weights


@step
def _level(levels: np.ndarray, first: int, share: float) -> int:
    """The finest mipmap with at most two texels a sample, where a sample covers this share of the texture."""
    level = first
    while share * levels[level, 1] * levels[level, 2] > 2 and levels[level, 1] * levels[level, 2] > 1:
        level += 1
    return level


@step
def _texel(texels: np.ndarray, levels: np.ndarray, level: int, u: float, v: float) -> tuple[float, float, float]:
    """Bilinear. `levels` holds each mipmap's start in `texels`, its rows and its columns."""
    start, rows, columns = levels[level, 0], levels[level, 1], levels[level, 2]
    if not (-1e-4 <= u <= 1.0001 and -1e-4 <= v <= 1.0001):
        u, v = u - np.floor(u), v - np.floor(v)
    x, y = u * columns - 0.5, v * rows - 0.5
    x, y = min(x, columns - 1.0) if x > 0 else 0.0, min(y, rows - 1.0) if y > 0 else 0.0
    across, down = x - int(x), y - int(y)
    p = start + int(y) * columns + int(x)
    q, r = p + (across > 0), p + (down > 0) * columns
    s = q + r - p
    wp, wq, wr, ws = (1 - across) * (1 - down), across * (1 - down), (1 - across) * down, across * down
    return (
        wp * texels[p, 0] + wq * texels[q, 0] + wr * texels[r, 0] + ws * texels[s, 0],
        wp * texels[p, 1] + wq * texels[q, 1] + wr * texels[r, 1] + ws * texels[s, 1],
        wp * texels[p, 2] + wq * texels[q, 2] + wr * texels[r, 2] + ws * texels[s, 2],
    )


@kernel
def choose_levels(
    seen: np.ndarray, triangles: np.ndarray, uv: np.ndarray, firsts: np.ndarray, levels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each triangle's mipmap, counted on from its texture's first or -1, and whether it is seen from outside."""
    chosen, is_outside = firsts.copy(), np.empty(len(triangles), np.bool_)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        area = _doubled_area(seen, a, b, c)
        is_outside[index] = area < 0
        if firsts[index] >= 0:
            chosen[index] = _level(levels, firsts[index], abs(_doubled_area(uv, a, b, c) / area))
    return chosen, is_outside


@step
def _blend(values: np.ndarray, column: int, at: tuple[int, int, int, float, float]) -> float:
    a, b, c, to_b, to_c = at
    return (1 - to_b - to_c) * values[a, column] + to_b * values[b, column] + to_c * values[c, column]


@kernel
def shade(buffers: tuple, surface: tuple, mipmaps: tuple, light: np.ndarray, image: np.ndarray) -> np.ndarray:
    """Paint `image`, and return the depth of its wholly covered pixels. A negative `light` hides a triangle."""
    (nearest, weights), (triangles, uv, colours), (texels, levels, chosen) = buffers, surface, mipmaps
    depth = np.zeros(image.shape[:2], np.float32)
    for row in range(image.shape[0]):
        for column in range(image.shape[1]):
            blue = green = red = total = closest = 0.0
            count = 0
            for sample in range(SAMPLES**2):
                y, x = row * SAMPLES + sample // SAMPLES, column * SAMPLES + sample % SAMPLES
                index = nearest[y, x]
                if index == _EMPTY or light[index] < 0:
                    continue
                at = (triangles[index, 0], triangles[index, 1], triangles[index, 2], weights[y, x, 1], weights[y, x, 2])
                if chosen[index] < 0:
                    b, g, r = _blend(colours, 0, at), _blend(colours, 1, at), _blend(colours, 2, at)
                else:
                    b, g, r = _texel(texels, levels, chosen[index], _blend(uv, 0, at), _blend(uv, 1, at))
                blue, green, red = blue + light[index] * b, green + light[index] * g, red + light[index] * r
                count, total, closest = count + 1, total + weights[y, x, 0], max(closest, weights[y, x, 0])
            if count:
                for channel, value in enumerate((blue, green, red)):
                    mean = (value + (SAMPLES**2 - count) * image[row, column, channel]) / SAMPLES**2
                    image[row, column, channel] = min(mean + 0.5, 255.0)
            if count == SAMPLES**2:
                depth[row, column] = count / total if closest * count < (1 + _DEPTH_STEP) * total else 1 / closest
    return depth
