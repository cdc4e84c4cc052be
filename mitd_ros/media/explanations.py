"""An explanation as one picture: the matches above, the comparison of the pixels below."""

import cv2
import numpy as np

from mitd_ros.media.drawing import Colour, annotate
from mitd_ros.media.sheet import FAINT, blank, wrap, write
from mitd_ros.recognition.exhibit import Exhibit
from mitd_ros.recognition.explanation import Attempt, Explanation
from mitd_ros.vision.geometry.homography import resizing, transform

_WIDTH, _GAP, _LINE = 1280, 20, 26
_VIEW_BOX, _FRAME_BOX, _PANEL_HEIGHT = (460, 560), (760, 560), 340
_MOST_LINES = 50  # more hide the pictures
_INLIER, _OUTLIER, _OUTLINE = (60, 220, 60), (0, 150, 255), (0, 225, 255)
_DIFFERENT, _DISTINCTIVE = (30, 30, 240), (240, 120, 0)
_OPACITY = 0.75
_FAR = 1e5  # pixels; the outline of a wild hypothesis must still fit OpenCV's integers


def draw_explanation(explanation: Explanation) -> np.ndarray:
    """A BGR picture of the best attempt: its feature matches, and where the aligned template and the frame differ."""
    parts = [_heading(explanation), _matches(explanation.exhibit)]
    if explanation.attempts and (aligned := explanation.exhibit.aligned) is not None:
        parts.append(_comparison(explanation.attempts[0], aligned))
    return np.vstack(parts)


def _heading(explanation: Explanation) -> np.ndarray:
    title, notes = wrap(explanation.conclusion, _WIDTH - 2 * _GAP, 22), []
    for best in explanation.attempts[:1]:
        if best.score is not None:
            notes.append(f"Score {best.score:.2f}; min_score is {explanation.min_score:g}.")
        notes += [f"- {objection.words}" for objection in best.objections]
    sheet = blank(_WIDTH, _GAP + 34 * len(title) + _LINE * len(notes))
    for number, line in enumerate(title):
        write(sheet, line, _GAP - 4, _GAP + 10 + 34 * number, height=22)
    for number, line in enumerate(notes):
        write(sheet, line, _GAP - 4, _GAP + 10 + 34 * len(title) + _LINE * number)
    return sheet


def _fitted(image: np.ndarray, width: int, height: int) -> np.ndarray:
    zoom = min(width / image.shape[1], height / image.shape[0])
    size = max(int(image.shape[1] * zoom), 1), max(int(image.shape[0] * zoom), 1)
    return annotate(cv2.resize(image, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR), ())


def _onto(points: np.ndarray, source: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    moved = np.nan_to_num(transform(resizing(source.shape, fitted.shape), points))
    return np.rint(moved.clip(-_FAR, _FAR)).astype(np.int32)


def _matches(exhibit: Exhibit) -> np.ndarray:
    view, frame = _fitted(exhibit.view, *_VIEW_BOX), _fitted(exhibit.frame, *_FRAME_BOX)
    if exhibit.outline is not None:
        cv2.polylines(frame, [_onto(exhibit.outline, exhibit.frame, frame)], True, _OUTLINE, 2, cv2.LINE_AA)
    height, top = max(len(view), len(frame)), _GAP + _LINE
    sheet, ends = blank(_WIDTH, top + height + _GAP), []
    sides = (
        ("Enrolled view", _GAP, view, exhibit.view, exhibit.in_view),
        (
            "Frame. Green matches agree with the outline; orange do not",
            2 * _GAP + _VIEW_BOX[0],
            frame,
            exhibit.frame,
            exhibit.in_frame,
        ),
    )
    for caption, left, fitted, source, points in sides:
        sheet[top : top + len(fitted), left : left + fitted.shape[1]] = fitted
        write(sheet, caption if len(points) else caption.partition(".")[0], left - 4, top - 16, colour=FAINT)
        ends.append(_onto(points, source, fitted) + np.array((left, top)))
    pairs = np.stack(ends, axis=1)
    for point in pairs[~exhibit.is_inlier].reshape(-1, 2).tolist():
        cv2.circle(sheet, point, 2, _OUTLIER, cv2.FILLED, cv2.LINE_AA)
    inliers = pairs[exhibit.is_inlier]
    for start, end in inliers[:: len(inliers) // _MOST_LINES + 1].tolist():
        cv2.line(sheet, start, end, _INLIER, 1, cv2.LINE_AA)
    for point in inliers.reshape(-1, 2).tolist():
        cv2.circle(sheet, point, 2, _INLIER, cv2.FILLED, cv2.LINE_AA)
    return sheet


def _tinted(image: np.ndarray, amounts: np.ndarray, colour: Colour) -> np.ndarray:
    """In pale grey, so that the tint is the only colour."""
    pale = 100 + 0.6 * cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[..., None]
    cover = _OPACITY * cv2.resize(amounts.astype(np.float32), image.shape[1::-1])[..., None]
    return (pale * (1 - cover) + cover * np.array(colour)).astype(np.uint8)


def _comparison(attempt: Attempt, aligned: np.ndarray) -> np.ndarray:
    exhibit = attempt.exhibit
    maps = (
        ("Print differs (red)", aligned, exhibit.print_difference, _DIFFERENT),
        ("Colour differs (red)", aligned, exhibit.colour_difference, _DIFFERENT),
        (f"Tells it from {attempt.rival} (blue)", exhibit.view, exhibit.distinctive, _DISTINCTIVE),
    )
    panels = [("Template", exhibit.view), ("Frame, aligned", aligned)]
    panels += [(text, _tinted(under, amounts, tint)) for text, under, amounts, tint in maps if amounts is not None]
    pitch = (_WIDTH - _GAP) // len(panels)
    captions = [wrap(caption, pitch - _GAP, 15) for caption, _ in panels]
    images = [_fitted(image, pitch - _GAP, _PANEL_HEIGHT) for _, image in panels]
    top = _LINE * max(map(len, captions))
    sheet = blank(_WIDTH, top + len(images[0]) + _GAP)
    for index, (lines, image) in enumerate(zip(captions, images, strict=True)):
        left = _GAP + index * pitch
        sheet[top : top + len(image), left : left + image.shape[1]] = image
        for number, line in enumerate(reversed(lines)):
            write(sheet, line, left - 4, top - 14 - _LINE * number, height=15, colour=FAINT)
    return sheet
