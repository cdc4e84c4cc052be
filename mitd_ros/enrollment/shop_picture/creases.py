"""The flat faces of an object, from its silhouette and the creases that meet the silhouette's kinks."""

import cv2
import numpy as np

from mitd_ros.enrollment.shop_picture.base_edge import fit_base_edge
from mitd_ros.enrollment.shop_picture.body import Body, rectify_body
from mitd_ros.enrollment.shop_picture.top_edge import fit_top_edge
from mitd_ros.enrollment.shop_picture.working_copy import working_copy

MIN_FACE_WIDTH = 12.0  # pixels; narrower faces hold too little to recognise
MIN_LID_OVERLAP = 0.87  # intersection over union with the silhouette's top; less admits lids with caps, and roofs
MIN_STRAIGHTNESS = 0.65  # share of a body's rows that reach both sides; less admits dented boxes, and waisted bottles
MAX_NECK = 0.6  # of the widest row; more leaves out wider caps, and more of a bottle's shoulders
MIN_FLAT_FILL = 0.985  # of the quadrilateral round a flat object; less admits rounder corners, and narrow side faces


def find_faces(image: np.ndarray, silhouette: np.ndarray) -> list[np.ndarray]:
    """One convex (4, 2) quadrilateral for each flat face, clockwise from its top left; the largest comes first.

    `image` is uint8, grey or BGR, and `silhouette` is the object's mask in it. An object without creases gives one
    quadrilateral round its body, and an empty mask gives none.
    """
    if silhouette.shape != image.shape[:2]:
        raise ValueError(f"the silhouette has shape {silhouette.shape}, but the image has {image.shape[:2]}")
    mask = silhouette.astype(bool, copy=False).view(np.uint8)
    left, top, cols, rows = cv2.boundingRect(mask)
    if min(cols, rows) < 2:
        return []
    window = np.s_[max(top - 2, 0) : top + rows + 2, max(left - 2, 0) : left + cols + 2]
    small = working_copy(mask[window] * np.uint8(255)) > 127
    scale = np.divide(mask[window].shape, small.shape)[::-1]
    origin = window[1].start, window[0].start
    faces = [(face + 0.5) * scale - 0.5 + origin for face in _faces(working_copy(image[window]), small)]
    faces = [face for face in faces if _area(face) >= 1]
    faces.sort(key=_area, reverse=True)
    return faces[:1] + [face for face in faces[1:] if _width(face) >= MIN_FACE_WIDTH]


def _faces(image: np.ndarray, mask: np.ndarray) -> list[np.ndarray]:
    if not mask.any():
        return []
    body = rectify_body(image, mask)
    faces = [] if body is None else _body_faces(body)
    outline = _enclosing_quadrilateral(mask)
    if not faces or (len(faces) == 1 and _overlap(outline, mask) >= MIN_FLAT_FILL):
        return [outline]
    return faces


def _body_faces(body: Body) -> list[np.ndarray]:
    """The upright faces and the lid in the picture's pixels; none if the fitted edges make no convex faces."""
    base = fit_base_edge(body)
    top, bottom = np.column_stack([base.x, fit_top_edge(body, base)]), np.column_stack([base.x, base.y])
    if (bottom - top)[:, 1].min() < len(body.mask) / 8:
        return []
    if body.straightness(top[:, 1].max(), base.y.min()) < MIN_STRAIGHTNESS:
        return []
    faces = [np.array([top[i], top[i + 1], bottom[i + 1], bottom[i]]) for i in range(len(top) - 1)]
    if not base.is_round:
        faces += _lid(body.mask, top)
    faces = [cv2.perspectiveTransform(face[None], body.homography)[0] for face in faces]
    return [_clockwise(face) for face in faces] if all(cv2.isContourConvex(f.astype(np.float32)) for f in faces) else []


def _lid(mask: np.ndarray, edge: np.ndarray) -> list[np.ndarray]:
    """The top face, if the silhouette above the top `edge` has the shape of one."""
    above = mask & (np.arange(len(mask))[:, None] < np.interp(np.arange(mask.shape[1]), *edge.T))
    if above.sum() < 3 * mask.shape[1]:
        return []
    if len(edge) == 2:
        lid = np.vstack([_enclosing_quadrilateral(above)[:2], edge[::-1]])
    else:
        points = np.argwhere(above)[:, ::-1]
        across = edge[2] - edge[0]
        lid = np.vstack([points[(points @ (across[1], -across[0])).argmax()], edge[::-1]])
        if np.linalg.norm(lid[0] + lid[2] - lid[1] - lid[3]) > across[0] / 5:
            return []
    return [lid] if cv2.isContourConvex(lid.astype(np.float32)) and _overlap(lid, above) >= MIN_LID_OVERLAP else []


def _enclosing_quadrilateral(mask: np.ndarray) -> np.ndarray:
    """The four corners of `mask` if it has just four, or else the smallest rectangle round it, less any neck."""
    hull = cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8)))
    corners = cv2.approxPolyDP(hull, 0.01 * cv2.arcLength(hull, True), True)[:, 0]
    if len(corners) != 4:
        widths = mask.sum(axis=1)
        neck = (widths >= MAX_NECK * widths.max()).argmax()
        corners = np.add(cv2.boxPoints(cv2.minAreaRect(cv2.findNonZero(mask[neck:].astype(np.uint8)))), (0, neck))
    return _clockwise(corners)


def _clockwise(corners: np.ndarray) -> np.ndarray:
    """`corners` clockwise, starting with the side that points most nearly to the right."""
    offsets = corners - corners.mean(axis=0)
    corners = corners[np.arctan2(offsets[:, 1], offsets[:, 0]).argsort()].astype(float)
    sides = np.roll(corners, -1, axis=0) - corners
    return np.roll(corners, -np.abs(np.arctan2(sides[:, 1], sides[:, 0])).argmin(), axis=0)


def _overlap(face: np.ndarray, mask: np.ndarray) -> float:
    drawn = cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), np.round(face).astype(np.int32), 1) > 0
    return float((drawn & mask).sum() / (drawn | mask).sum())


def _area(face: np.ndarray) -> float:
    return cv2.contourArea(face.astype(np.float32))


def _width(face: np.ndarray) -> float:
    return _area(face) / np.linalg.norm(face - np.roll(face, 1, axis=0), axis=1).max()
