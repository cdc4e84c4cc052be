"""PatchMatch stereo: a slanted plane for each node of a grid on one view, scored by ZNCC with a few other views.

A plane is its inverse depth at the node, and the slopes of that along x and y. The kernels are kept in one file with
all that they use, since Numba notices changes only there.
"""

import numpy as np

from mitd_ros.enrollment.stereo.crops import Crops
from mitd_ros.vision.simd.jit import kernel, step

# Pixels between nodes. Time goes with the inverse square.
STRIDE = 4
# Pixels between the 8 x 8 samples of a window. Wider is less noisy, but rounds corners and fattens the outline.
SPACING = 1.25
# Views that a window is compared with. The best two count, which allows for occlusion and for a wrong pose.
SOURCES = 4
# Passes over the grid. Later ones mostly polish the slopes.
SWEEPS = 5
# Grey levels of standard deviation. Plainer windows match on their noise.
MIN_CONTRAST = 2.5
# Radii of the object's sphere, before and behind its centre. More finds more of the table, and more false matches.
DEPTH_RANGE = 1.3

_SAMPLES, _TRIALS = 64, 7
_DX = np.tile((np.arange(8, dtype=np.float32) - 3.5) * SPACING, 8)
_DY = np.repeat(_DX[:8], 8)
_REACH = 3.5 * SPACING


def pack_quads(grey: np.ndarray) -> np.ndarray:
    """Each pixel of a stack with its three neighbours in one word, so that a bilinear sample is one load."""
    wide = np.pad(grey, ((0, 0), (0, 1), (0, 1)), mode="edge")
    corners = [wide[:, :-1, :-1], wide[:, :-1, 1:], wide[:, 1:, :-1], wide[:, 1:, 1:]]
    return np.stack(corners, axis=-1).view(np.int32)[..., 0]


def match_planes(crops: Crops, quads: np.ndarray, view: int, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The planes (rows, columns, 3) at the `wanted` nodes of a view, and their ZNCC, which is -1 where none fits."""
    planes, zncc = np.zeros((*wanted.shape, 3)), np.full(wanted.shape, -1.0)
    sources, distance = crops.partners[view][:SOURCES], crops.poses[view, 2, 3]
    if len(sources) == 0 or distance <= 0:
        return planes, zncc
    warps = crops.k[sources] @ (crops.poses[sources] @ np.linalg.inv(crops.poses[view]))[:, :3]
    warps[..., :3] = warps[..., :3] @ np.linalg.inv(crops.k[view])
    limits = 1 / (distance + DEPTH_RANGE), 1 / max(distance - DEPTH_RANGE, distance / 3)
    rng, scratch = np.random.default_rng(view), (np.empty((3, _SAMPLES), np.float32), np.empty(_SAMPLES, np.int32))
    templates, textured = np.zeros((*wanted.shape, _SAMPLES), np.float32), wanted.copy()
    _cut_templates(quads[view], textured, templates, *scratch)
    nodes, focal = np.argwhere(textured), crops.k[view, 0, 0]
    for sweep in range(SWEEPS):
        noise, direction = rng.uniform(-1, 1, (len(nodes), _TRIALS, 3)), 1 - 2 * (sweep % 2)
        order = nodes[::direction].copy()
        _sweep(quads, sources, warps, templates, order, direction, noise, limits, focal, planes, zncc, *scratch)
    return planes, zncc


@step
def _sample(quads, x, y, xx, xy, yx, yy, work, words):  # type: ignore[no-untyped-def]
    """Put the window at (x, y) with the given affine frame into `work[0]`. False if it leaves the picture."""
    rows, cols = quads.shape
    wide, tall = _REACH * (abs(xx) + abs(xy)) + 0.01, _REACH * (abs(yx) + abs(yy)) + 0.01
    if not (wide < x < cols - 1 - wide and tall < y < rows - 1 - tall):
        return False
    for i in range(_SAMPLES):
        u = np.float32(x) + np.float32(xx) * _DX[i] + np.float32(xy) * _DY[i]
        v = np.float32(y) + np.float32(yx) * _DX[i] + np.float32(yy) * _DY[i]
        work[1, i], work[2, i] = u - np.floor(u), v - np.floor(v)
        words[i] = np.int32(np.floor(v) * np.float32(cols) + np.floor(u))
    for i in range(_SAMPLES):
        words[i] = quads[0, np.uint32(words[i])]
    for i in range(_SAMPLES):
        a, b = np.float32(words[i] & 255), np.float32(words[i] >> 8 & 255)
        c, d = np.float32(words[i] >> 16 & 255), np.float32(words[i] >> 24 & 255)
        top, bottom = a + (b - a) * work[1, i], c + (d - c) * work[1, i]
        work[0, i] = top + (bottom - top) * work[2, i] - np.float32(128)
    return True


@step
def _moments(work, template):  # type: ignore[no-untyped-def]
    """The mean of the window, its norm about that, and its product with `template`."""
    total = squares = product = np.float32(0)
    for i in range(_SAMPLES):
        total += work[0, i]
        squares += work[0, i] * work[0, i]
        product += work[0, i] * template[i]
    return total / _SAMPLES, np.sqrt(max(squares - total * total / _SAMPLES, 1.0)), product


@kernel
def _cut_templates(quads, textured, templates, work, words):  # type: ignore[no-untyped-def]
    """Give each node its window with zero mean and unit norm, and strike out the plain ones."""
    for row in range(textured.shape[0]):
        for col in range(textured.shape[1]):
            inside = _sample(quads, float(col * STRIDE), float(row * STRIDE), 1.0, 0.0, 0.0, 1.0, work, words)
            mean, norm, _ = _moments(work, templates[row, col])
            textured[row, col] &= inside and norm > MIN_CONTRAST * _SAMPLES**0.5
            for i in range(_SAMPLES):
                templates[row, col, i] = (work[0, i] - mean) / norm


@step
def _score(quads, sources, warps, template, x, y, w, wx, wy, to_beat, work, words):  # type: ignore[no-untyped-def]
    """The mean ZNCC of a plane in its two best sources."""
    best = second = -1.0
    for s in range(len(sources)):
        if s == len(sources) - 1 and (best + 1) / 2 < to_beat and s > 0:
            return -1.0
        m = warps[s]
        scale = 1 / (m[2, 0] * x + m[2, 1] * y + m[2, 2] + m[2, 3] * w)
        u = (m[0, 0] * x + m[0, 1] * y + m[0, 2] + m[0, 3] * w) * scale
        v = (m[1, 0] * x + m[1, 1] * y + m[1, 2] + m[1, 3] * w) * scale
        zx, zy = m[2, 0] + m[2, 3] * wx, m[2, 1] + m[2, 3] * wy
        xx, xy = (m[0, 0] + m[0, 3] * wx - u * zx) * scale, (m[0, 1] + m[0, 3] * wy - u * zy) * scale
        yx, yy = (m[1, 0] + m[1, 3] * wx - v * zx) * scale, (m[1, 1] + m[1, 3] * wy - v * zy) * scale
        if scale > 0 and 0.25 < xx * yy - xy * yx < 4 and _sample(quads[sources[s]], u, v, xx, xy, yx, yy, work, words):
            _, norm, product = _moments(work, template)
            best, second = max(best, product / norm), max(second, min(best, product / norm))
    return best if len(sources) == 1 else (best + second) / 2


@kernel
def _sweep(quads, sources, warps, templates, nodes, way, noise, limits, focal, planes, zncc, work, words):  # type: ignore[no-untyped-def]
    """Try at each node the planes of the two neighbours just visited, a random one, and ever smaller changes."""
    far, near = limits
    for node in range(len(nodes)):
        row, col = nodes[node, 0], nodes[node, 1]
        for trial in range(_TRIALS):
            r, c = row - way * (trial == 0), col - way * (trial == 1)
            if not (0 <= r < zncc.shape[0] and 0 <= c < zncc.shape[1]):
                continue
            wx, wy, change = planes[r, c, 1], planes[r, c, 2], noise[node, trial]
            w = planes[r, c, 0] + STRIDE * (wx * (col - c) + wy * (row - r))
            if trial == 2 or (trial > 2 and zncc[row, col] < 0.5):
                w = far + (near - far) * (change[0] + 1) / 2
                wx, wy = 1.5 * change[1] * w / focal, 1.5 * change[2] * w / focal
            elif trial > 2:
                size = 0.5 ** (trial - 3) * w / focal
                w, wx, wy = w + 2 * size * change[0], wx + 0.6 * size * change[1], wy + 0.6 * size * change[2]
            if far < w < near and np.hypot(wx, wy) * focal < 5 * w:
                x, y, old = col * STRIDE, row * STRIDE, zncc[row, col]
                score = _score(quads, sources, warps, templates[row, col], x, y, w, wx, wy, old, work, words)
                if score > old:
                    zncc[row, col], planes[row, col, 0], planes[row, col, 1], planes[row, col, 2] = score, w, wx, wy
