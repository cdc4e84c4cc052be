"""Which planes of one view another view shows too, cell by cell."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mitd_ros.enrollment.simulation import Face, Viewpoint, observe, render
from mitd_ros.vision.alignment.mitd import AlignmentSchedule, align_coarse_to_fine
from mitd_ros.vision.alignment.similarity import compare_cells
from mitd_ros.vision.alignment.template import make_template
from mitd_ros.vision.features.repeatability import ALIKE, correct_matches
from mitd_ros.vision.features.sift import Features, Sift, in_template
from mitd_ros.vision.geometry.homography import SQUARE, outline, shrink, transform, whole
from mitd_ros.vision.geometry.quadrilaterals import convex_hull
from mitd_ros.vision.image.pyramid import Pyramid, gaussian_pyramid
from mitd_ros.vision.retrieval.consensus import Hypotheses, hypothesise
from mitd_ros.vision.retrieval.inverted_file import Entries, InvertedFile
from mitd_ros.vision.retrieval.vocabulary import Vocabulary

GRID = (96, 96)
"""A *map* has this shape and lies over a whole picture."""
_CELLS = 2400  # fine enough to outline an object that is small in its picture
_LEAST_MATCHES, _MOST_PLANES, _TRIES = 10, 4, 2
_LEAST_INLIERS, _LEAST_VOTES = 6, 0.3  # of a hypothesis; fewer joins steeper views, and takes longer
_TEXTURED, _SHADING = 4, 2  # contrasts: a cell that can differ, and one that correlates by chance
_INLIER_ZNCC, _OUTLIER_ZNCC, _FLAT_ZNCC = 0.7, 0.45, 0.9
_FLAT_SHARE = 0.65  # of inlier cells above _FLAT_ZNCC; less takes relief for print
_LEAST_FLATNESS = 0.55  # of that of the flattest plane; less keeps the parallax of the background as planes
_STILL = 0.04  # unit lengths that a plane may move before a camera at rest
_CLOSE_MATCH = 0.7 * ALIKE
_NARROWEST, _FEWEST_CORNERS = 12, 5  # a plain card has four
_VIEWPOINTS = (Viewpoint(500), Viewpoint(300, 2.3, views=7))


class PreparedView:
    """A view's face, ready to be looked for and to be looked in."""

    def __init__(self, face: Face, sift: Sift) -> None:
        self.face, self._sift = face, sift
        self.warp = whole(face.grey.shape)

    @cached_property
    def seen(self) -> Features:
        """In its pixels."""
        return self._sift.extract(self.face.grey, 3000, self.face.mask)

    @cached_property
    def pyramid(self) -> Pyramid:
        return gaussian_pyramid(self.face.grey)

    @cached_property
    def template(self) -> Pyramid:
        return make_template(self.face.grey, self.face.mask, most_cells=_CELLS)

    @cached_property
    def has_detail(self) -> bool:
        """Whether it has more than noise, shading and a few plain edges."""
        grey = self.face.grey
        if min(grey.shape) < _NARROWEST:
            return False
        coarse = shrink(grey, grey.shape[1] // 6, grey.shape[0] // 6)
        level = min(2, len(self.template.levels) - 1)
        corners = compare_cells(self.template, level, self.pyramid, self.warp).matched_detail.sum()
        return bool(coarse.std() > max(2, 0.25 * grey.std()) and corners > _FEWEST_CORNERS)

    @cached_property
    def sought(self) -> Features:
        """All its features and those of simulated tilts, in its unit coordinates."""
        scale = min(1, 1.5 * self.face.grey.size**0.5 / _VIEWPOINTS[0].size)
        sheets = (render(self.face, viewpoint._replace(size=viewpoint.size * scale)) for viewpoint in _VIEWPOINTS)
        return Features.join([observe(self._sift, sheet)[0] for sheet in sheets])

    @cached_property
    def index(self) -> InvertedFile:
        entries = Entries.gather([(0, self.sought)])
        return InvertedFile.of(entries, *Vocabulary.train(entries.descriptors))


@dataclass(frozen=True, eq=False)
class PlaneMatch:
    """One plane of a picture, found in another. Its boolean maps lie over the first."""

    warp: np.ndarray
    """From the first picture's unit coordinates to the second's."""
    agrees: np.ndarray
    """Detail that is the same in both, next to correct matches."""
    differs: np.ndarray
    """Detail that is not the same."""
    visible: np.ndarray
    """What lies within the second picture."""
    flatness: float
    """The share of `agrees` that agrees as closely as only a truly flat thing does."""

    @property
    def is_flat(self) -> bool:
        """Print is; a building or a toy is not."""
        return self.flatness > _FLAT_SHARE

    @property
    def is_still(self) -> bool:
        """Whether the plane has the same place in both pictures."""
        return bool(np.abs(outline(self.warp) - SQUARE).max() < _STILL)

    @cached_property
    def extent(self) -> np.ndarray:
        """The map of the convex hull of `agrees`."""
        return filled(hull(self.agrees))

    @cached_property
    def there(self) -> np.ndarray:
        """`agrees` as a map over the second picture."""
        onto = whole(GRID) @ self.warp @ np.linalg.inv(whole(GRID))
        return cv2.warpPerspective(self.agrees.astype(np.uint8), onto, GRID, flags=cv2.INTER_NEAREST) > 0


def hull(chosen: np.ndarray) -> np.ndarray:
    """The convex outline, in unit coordinates, of a map that is not empty."""
    cells = convex_hull(np.argwhere(chosen)[:, ::-1])
    corners = convex_hull(cells[:, None] + SQUARE / 2)
    return transform(np.linalg.inv(whole(GRID)), corners)


def filled(polygon: np.ndarray, shape: tuple[int, ...] = GRID) -> np.ndarray:
    """The map of a convex outline in unit coordinates."""
    points = np.rint(16 * transform(whole(shape), polygon)).astype(np.int32)
    return cv2.fillConvexPoly(np.zeros(shape, np.uint8), points, (1,), shift=4) > 0


def _as_map(cells: np.ndarray) -> np.ndarray:
    return cv2.resize(cells.astype(np.float32), GRID) > 0.5


def _cell_of(points: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of points in unit coordinates."""
    column, row = ((points.T.clip(-1, 0.999) + 1) / 2 * np.array(shape)[::-1, None]).astype(int)
    return row, column


def _matched(first: PreparedView, second: PreparedView, warp: np.ndarray) -> np.ndarray:
    """(n, 2) in the first picture: the correct matches, given a warp onto the second's pixels."""
    partner, distance = correct_matches(first.sought, in_template(second.seen, warp))
    return first.sought.affine_frames[(partner >= 0) & (distance < _CLOSE_MATCH), 0]


def _match_plane(first: PreparedView, second: PreparedView, start: np.ndarray) -> PlaneMatch | None:
    """Align the part that has correct matches, since the rest would pull it askew; then compare all of the picture."""
    warp, matched = start.copy(), _matched(first, second, start)
    if len(matched) < _LEAST_MATCHES / 2:
        return None
    near = cv2.dilate(filled(convex_hull(matched)).astype(np.uint8) * 255, np.ones((7, 7), np.uint8))
    part = Pyramid(first.template.pixels.copy(), first.template.levels)
    for index in range(len(part.levels)):
        pixels = part.level(index)
        pixels &= cv2.resize(near, pixels.shape[::-1], interpolation=cv2.INTER_NEAREST)
    descent = align_coarse_to_fine(part, second.pyramid, warp, AlignmentSchedule(_CELLS // 3, _CELLS, (0.0, 0.0, 0.0)))
    if not descent.converged:
        return None
    matched = _matched(first, second, warp)
    cells = compare_cells(first.template, descent.level, second.pyramid, warp)
    if len(matched) < _LEAST_MATCHES or cells.matched_detail.sum() < 6:
        return None
    correlation, visible = cells.zncc, cells.frame_contrast > 0
    textured = (np.maximum(cells.template_contrast, cells.frame_contrast) > _TEXTURED) & visible
    alike = cv2.blur((correlation - _OUTLIER_ZNCC) * textured, (3, 3)) > 0.04
    regions = cv2.connectedComponents(alike.astype(np.uint8), connectivity=4)[1]
    anchors = np.bincount(regions[_cell_of(matched, regions.shape)], minlength=regions.max() + 2)
    is_shading = np.minimum(cells.template_contrast, cells.frame_contrast) < _SHADING
    agrees = alike & ~is_shading & (anchors >= max(3, 0.1 * anchors[1:].max()))[regions] & (correlation > _INLIER_ZNCC)
    if agrees.sum() < _LEAST_MATCHES or not _as_map(agrees).any():
        return None
    differs, flatness = (
        textured & ~alike & (correlation < _OUTLIER_ZNCC),
        float((correlation[agrees] > _FLAT_ZNCC).mean()),
    )
    return PlaneMatch(np.linalg.inv(second.warp) @ warp, _as_map(agrees), _as_map(differs), _as_map(visible), flatness)


def plane_near(first: PreparedView, second: PreparedView, start: np.ndarray) -> PlaneMatch | None:
    """From a rough warp of the first picture's unit coordinates onto the second's pixels."""
    plane = _match_plane(first, second, start)
    if plane and plane.extent.mean() < 0.5:  # a better warp has more correct matches, and so reaches further
        return _match_plane(first, second, second.warp @ plane.warp) or plane
    return plane


def _tried(first: PreparedView, second: PreparedView, hypotheses: Hypotheses) -> Iterator[PlaneMatch]:
    warps = hypotheses.warps[(hypotheses.inliers >= _LEAST_INLIERS) & (hypotheses.votes > _LEAST_VOTES)][:_TRIES]
    return filter(None, (plane_near(first, second, warp) for warp in warps))


def _is_new(plane: PlaneMatch, known: list[PlaneMatch]) -> bool:
    """A pattern that repeats within a known plane is no other plane."""
    return not any(
        old.agrees[plane.agrees].mean() > 0.5 or 2 * (old.there & plane.there).sum() > plane.there.sum()
        for old in known
    )


def match_planes(first: PreparedView, second: PreparedView) -> list[PlaneMatch]:
    """The planes of the first picture that the second shows, the best supported first."""
    if not second.has_detail or min(len(first.sought.descriptors), len(second.seen.descriptors)) < _LEAST_MATCHES:
        return []
    matches = (second.seen.affine_frames, *first.index.nearest(second.seen.descriptors))
    cells = _cell_of(transform(np.linalg.inv(second.warp), second.seen.affine_frames[:, 0]), GRID)
    free = np.ones(len(second.seen.descriptors), bool)
    planes: list[PlaneMatch] = []
    while len(planes) < _MOST_PLANES and free.any():
        frames, nearest, distances = (part[free] for part in matches)
        tried = _tried(first, second, hypothesise(frames, nearest, distances, first.index.entries.postings))
        if not (plane := next((plane for plane in tried if _is_new(plane, planes)), None)):
            break
        planes.append(plane)
        free &= ~plane.there[cells]
    return [plane for plane in planes if plane.flatness >= _LEAST_FLATNESS * max(other.flatness for other in planes)]
