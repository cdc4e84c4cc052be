"""The silhouette of the one solid object in a picture with a plain ground.

An object ends at a sharp edge, however faint. Its shadow and its reflection fade into the ground.
"""

import cv2
import numpy as np

from mitd_ros.enrollment.shop_picture.reflection import without_reflection
from mitd_ros.enrollment.shop_picture.working_copy import working_copy

MIN_SIZE = 24  # pixels across the object; smaller ones have no outline to measure
TOLERANCE = 3  # grey levels that count as ground; more bears more noise, but loses white objects on white
CHROMA_NOISE = 12  # grey levels; more bears more colour bleed, but loses pale tints as bright as the ground
MIN_PLAIN_BORDER = 0.9  # of two opposite borders; less lets a shadow run off the picture, and lets in more photos
MAX_SPAN = 0.88  # of both the width and the height; more admits tighter crops, and covers with a plain margin
MIN_AREA = 0.04  # of the picture; less admits smaller products, and the emblem on a plain cover
MAX_STRAY = 0.02  # area of everything else, over the object's; more admits a shop's badges, and a cover's title
STRAY_CONTRAST = 20  # grey levels at which something else counts; more bears more ringing, and pale titles
MIN_PADDED_AREA = 0.5  # of the picture; less rejects wider margins, and more boxes seen square on
MAX_PADDED_SLANT = 0.015  # of the long side; more rejects skewed scans too, and boxes seen at a slight angle
MIN_SOLIDITY = 0.87  # area over the convex hull's; less admits handles and thin necks, and symbols
MAX_BARE = 0.5  # share of the object in the ground's colour; more admits whiter products, and framed signs
MAX_ONE_INK = 0.97  # share of the flat pixels in one colour; more admits plainer products, and markers
INK_TOLERANCE = 10  # grey levels that count as one ink; more rejects noisier markers, and faintly shaded products
SHADOW_CURVATURE = (1.0, 0.08)  # levels, and share of the contrast; more removes harder shadows, and fainter edges

_SQUARE = np.ones((3, 3), np.uint8)


def find_silhouette(image: np.ndarray) -> np.ndarray | None:
    """The (rows, columns) boolean mask of the object, without its shadow or reflection.

    `image` is uint8, grey or BGR. The answer is None unless it shows one solid object on a plain ground; a
    cover seen square on that takes up most of the picture is not one.
    """
    if min(image.shape[:2]) < MIN_SIZE:
        return None
    ground = _ground_colour(np.atleast_3d(image))
    if ground is None:
        return None
    small = np.atleast_3d(working_copy(image))
    contrast = _contrast(small, ground)
    blob = _largest_blob(_closed(_foreground(contrast)))  # closing joins faces across a highlight on their crease
    if blob.sum() < MIN_AREA * blob.size or not _is_alone(blob, contrast):
        return None
    mask = _largest_blob(_opened(_spanned(blob & ~_shadow(contrast, blob))))
    if not mask.any():
        return None
    mask = _largest_blob(_opened(without_reflection(mask, blob, contrast)))
    if not _is_compact(mask & blob) or _is_padded_picture(mask) or _is_line_art(small, contrast, mask):
        return None
    return cv2.resize(mask.astype(np.uint8) * 255, image.shape[1::-1], interpolation=cv2.INTER_LINEAR) > 127


def _ground_colour(image: np.ndarray) -> np.ndarray | None:
    """The colour of two opposite borders, if they are plain. The object may touch the other two."""
    step = max(min(image.shape[:2]) // 64, 1)
    for borders in (image[::step, [0, -1]], image[[0, -1], ::step]):
        colour = np.median(borders, axis=(0, 1))
        if (np.abs(borders - colour).max(axis=2) <= TOLERANCE).mean() >= MIN_PLAIN_BORDER:
            return colour
    return None


def _distance(image: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """Each pixel's largest difference from `colour` in any channel."""
    return np.maximum.reduce([np.abs(image[..., i] - np.float32(level)) for i, level in enumerate(colour)], dtype="f4")


def _contrast(image: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """Each pixel's difference from the ground. Colour counts for less than brightness, since JPEG smears it."""
    difference = image.astype(np.float32) - ground.astype(np.float32)
    if len(ground) == 1:
        return np.abs(difference[..., 0])
    return np.maximum(np.abs(cv2.cvtColor(difference, cv2.COLOR_BGR2GRAY)), _distance(image, ground) / 2 - CHROMA_NOISE)


def _foreground(contrast: np.ndarray) -> np.ndarray:
    """What differs from the ground, less the blur and the JPEG ringing outside strong edges."""
    differs = _opened(contrast > TOLERANCE)
    fringe = cv2.erode(differs.astype(np.uint8), _SQUARE, iterations=2) == 0
    return _opened(differs & ~(fringe & (contrast < cv2.dilate(contrast, _SQUARE) / 3)))


def _shadow(contrast: np.ndarray, blob: np.ndarray) -> np.ndarray:
    """The part of `blob` that can be reached from the ground without crossing a sharp edge."""
    curvature = contrast - cv2.GaussianBlur(contrast, (0, 0), 1.5)
    sharp = curvature > SHADOW_CURVATURE[0] + SHADOW_CURVATURE[1] * contrast
    walls = _closed(sharp) & blob
    labels = cv2.connectedComponents((~walls).astype(np.uint8), connectivity=4)[1]
    return np.isin(labels, np.unique(labels[~blob]))


def _spanned(mask: np.ndarray) -> np.ndarray:
    """`mask` with the gaps in its columns and rows filled: print in the ground's colour leaves such gaps."""
    for axis in (0, 1):
        mask = np.maximum.accumulate(mask, axis) & np.flip(np.maximum.accumulate(np.flip(mask, axis), axis), axis)
    return mask


def _opened(mask: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, _SQUARE) > 0


def _closed(mask: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_CLOSE, _SQUARE) > 0


def _largest_blob(mask: np.ndarray) -> np.ndarray:
    """The largest connected part of `mask`, with its holes filled."""
    contours = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    blob = np.zeros(mask.shape, np.uint8)
    if len(contours):
        cv2.drawContours(blob, [max(contours, key=cv2.contourArea)], -1, 1, cv2.FILLED)
    return blob > 0


def _is_alone(blob: np.ndarray, contrast: np.ndarray) -> bool:
    """Whether little is to be seen beside `blob` but ringing round it and a faint reflection beneath it."""
    near = cv2.dilate(_spanned(blob).astype(np.uint8), _SQUARE, iterations=2) > 0
    limit = np.where(np.maximum.accumulate(near), contrast.max() / 2, STRAY_CONTRAST)
    return bool((~near & (contrast > limit)).sum() <= MAX_STRAY * blob.sum())


def _is_padded_picture(mask: np.ndarray) -> bool:
    """Whether `mask` is an upright rectangle that takes up much of the picture: a cover or a photo with margins."""
    size = np.array(cv2.boundingRect(mask.astype(np.uint8))[2:])
    profiles = [side.argmax(axis=0)[side.any(axis=0)] for side in (mask, mask[::-1], mask.T, mask.T[::-1])]
    slant = max(np.ptp(np.percentile(profile, (15, 85))) for profile in profiles)
    return bool((size / mask.shape[::-1]).prod() > MIN_PADDED_AREA and slant <= MAX_PADDED_SLANT * size.max())


def _is_compact(mask: np.ndarray) -> bool:
    """Whether `mask` is nearly convex, and neither a speck nor the whole picture."""
    size = np.array(cv2.boundingRect(mask.astype(np.uint8))[2:])
    if size.min() < MIN_SIZE or (size / mask.shape[::-1]).min() > MAX_SPAN:
        return False
    return bool(mask.sum() >= MIN_SOLIDITY * cv2.contourArea(cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8)))))


def _is_line_art(image: np.ndarray, contrast: np.ndarray, mask: np.ndarray) -> bool:
    """Whether `mask` holds print on the ground itself: much bare ground, or a single unshaded ink."""
    bare = contrast <= TOLERANCE
    flat = cv2.morphologyEx(contrast, cv2.MORPH_GRADIENT, _SQUARE) <= INK_TOLERANCE
    inked = mask & flat & _opened(~bare)
    ink = image[inked]
    if bare[mask].mean() > MAX_BARE or not len(ink):
        return True
    colour = np.median(ink, axis=0)
    is_boldest = np.median(contrast[inked]) > np.percentile(contrast[mask], 95) - 2 * INK_TOLERANCE
    return bool(is_boldest and (_distance(ink, colour) <= INK_TOLERANCE).mean() > MAX_ONE_INK)
