"""The other poses in which a solid looks much the same: one print on two sides, a label that goes round twice."""

from collections.abc import Sequence

import numpy as np

from mitd_ros.enrollment.solids.keyframes import KeyView
from mitd_ros.recognition.catalogue import Catalogue, LearntObject
from mitd_ros.recognition.model import ObjectModel, Repeat
from mitd_ros.recognition.solids import align_solid, pose_from
from mitd_ros.vision.alignment.mitd import AlignmentSchedule
from mitd_ros.vision.features.sift import Sift
from mitd_ros.vision.geometry.homography import shrink, whole
from mitd_ros.vision.image.pyramid import Pyramid, gaussian_pyramid
from mitd_ros.vision.retrieval.consensus import hypothesise
from mitd_ros.vision.retrieval.inverted_file import NEIGHBOURS

_SIZE, _FEATURES = 150, 150  # of a view that is searched: pixels along the side of a square of its area
_NEIGHBOUR = np.cos(np.radians(50))  # keyframes that are nearer than this match anyway
_LEAST_INLIERS, _TRIES = 4, 3
_DISTINCT = 1 + 2 * np.cos(np.radians(25))  # the trace of the turn between two poses that count as one
_LEAST_AGREEMENT = 0.2
_MOST = 8  # for a solid; each can cost an alignment in a frame that shows it
_SCHEDULE = AlignmentSchedule(56, 150, (0.1, 0.1, 0.1))


def _as_frame(view: KeyView) -> tuple[Pyramid, np.ndarray]:
    """A small copy, and its camera matrix."""
    (rows, columns), (across, down, x, y) = view.face.grey.shape, view.rays
    scale = _SIZE / (rows * columns) ** 0.5
    grey = shrink(view.face.grey, max(round(columns * scale), 16), max(round(rows * scale), 16))
    return gaussian_pyramid(grey), whole(grey.shape) @ np.linalg.inv([[across, 0, x], [0, down, y], [0, 0, 1]])


def _is_new(move: np.ndarray, known: Sequence[np.ndarray]) -> bool:
    return all(np.vdot(move[:3, :3], other[:3, :3]) < _DISTINCT for other in (np.eye(4), *known))


def _repeat(model: ObjectModel, view: KeyView, frame: tuple[Pyramid, np.ndarray], start: np.ndarray) -> Repeat | None:
    aligned = align_solid(model, frame[0], start, frame[1], _SCHEDULE)[0]
    if aligned is None or aligned.pose is None or aligned.descent.agreement < _LEAST_AGREEMENT:
        return None
    move = np.linalg.solve(view.pose, aligned.pose)
    return Repeat(move, aligned.descent.agreement) if _is_new(move, []) else None


def find_symmetries(learnt: LearntObject, views: Sequence[KeyView]) -> None:
    """Search each view for the other sides, then try what any view has found in all. Sets the patches' `repeats`."""
    model, index, sift = learnt.model, Catalogue.of([learnt]).index, Sift()
    if index is None:
        return
    frames, directions = [_as_frame(view) for view in views], np.array([model.direction(view.pose) for view in views])
    proposals: list[Repeat] = []
    for view, (pixels, k), direction in zip(views, frames, directions, strict=True):
        features = sift.extract(pixels.level(0), _FEATURES)
        nearest, distances = index.nearest(features.descriptors, 2 * NEIGHBOURS)
        distances[(directions @ direction)[index.entries.owners[nearest].clip(0, len(views) - 1)] > _NEIGHBOUR] = np.inf
        order = np.argsort(distances, axis=1, kind="stable")[:, :NEIGHBOURS]
        nearest, distances = (np.take_along_axis(part, order, 1) for part in (nearest, distances))
        found = hypothesise(features.affine_frames, nearest, distances, index.entries.postings)
        for row in np.flatnonzero(found.inliers >= _LEAST_INLIERS)[:_TRIES].tolist():
            start = pose_from(model.patches[found.templates[row]], found.warps[row], k, found.pairs_of(row))
            if _is_new(np.linalg.solve(view.pose, start), []) and (repeat := _repeat(model, view, (pixels, k), start)):
                proposals.append(repeat)
    moves: list[np.ndarray] = []
    for proposal in sorted(proposals, key=lambda repeat: -repeat.agreement):
        for move in (proposal.warp, np.linalg.inv(proposal.warp)):
            moves += [move] if len(moves) < _MOST and _is_new(move, moves) else []
    for patch, view, frame in zip(model.patches, views, frames, strict=True):
        patch.repeats = tuple(filter(None, (_repeat(model, view, frame, view.pose @ move) for move in moves)))
