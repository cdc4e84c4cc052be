"""Which planes of one view another view shows too, cell by cell."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mitd_ros.library.quadrilaterals import convex_hull
from mitd_ros.library.simulation import Face, Viewpoint, observe
from mitd_ros.vision.consensus import SUPPORT, VOTES, WARP, guess_warps
from mitd_ros.vision.evidence import CORRELATION, MODEL_CONTRAST, PROOF, SEEN_CONTRAST, examine
from mitd_ros.vision.geometry import SQUARE, outline, shrink, transform, whole
from mitd_ros.vision.inverted_file import Entries, InvertedFile
from mitd_ros.vision.mitd import descend
from mitd_ros.vision.pyramid import Pyramid, gaussian_pyramid
from mitd_ros.vision.repeats import ALIKE, correct_matches
from mitd_ros.vision.sift import Features, Sift, in_template
from mitd_ros.vision.template import make_template
from mitd_ros.vision.vocabulary import Vocabulary

GRID = (96, 96)
"""A *map* has this shape and lies over a whole picture."""
_CELLS = 2400  # fine enough to outline an object that is small in its picture
_LEAST_MATCHES, _MOST_PLANES, _TRIES = 10, 4, 2
_NARROWEST, _FEWEST_CORNERS = 12, 5  # a plain card has four
_VIEWPOINTS = (Viewpoint(500), *(Viewpoint(300, 2, direction) for direction in range(0, 180, 36)))


class Picture:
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
        return make_template(*self.face, most_cells=_CELLS)

    @cached_property
    def has_detail(self) -> bool:
        """Whether it has more than noise, shading and a few plain edges."""
        grey = self.face.grey
        if min(grey.shape) < _NARROWEST:
            return False
        coarse = shrink(grey, grey.shape[1] // 6, grey.shape[0] // 6)
        level = min(2, len(self.template.levels) - 1)
        corners = examine(self.template, level, self.pyramid, self.warp)[PROOF].sum()
        return bool(coarse.std() > max(2, 0.25 * grey.std()) and corners > _FEWEST_CORNERS)

    @cached_property
    def sought(self) -> Features:
        """All its features and those of simulated tilts, in its unit coordinates."""
        scale = min(1, 1.5 * self.face.grey.size**0.5 / _VIEWPOINTS[0].size)
        return Features.join([observe(self._sift, self.face, v._replace(size=v.size * scale))[0] for v in _VIEWPOINTS])

    @cached_property
    def index(self) -> InvertedFile:
        entries = Entries.gather([(0, self.sought)])
        return InvertedFile.of(entries, *Vocabulary.train(entries.codes))


@dataclass(frozen=True, eq=False)
class Link:
    """One plane of a picture, found in another. Its boolean maps lie over the first."""

    warp: np.ndarray
    """From the first picture's unit coordinates to the second's."""
    agrees: np.ndarray
    """Detail that is the same in both, next to correct matches."""
    differs: np.ndarray
    """Detail that is not the same."""
    visible: np.ndarray
    """What lies within the second picture."""
    crispness: float
    """The share of `agrees` that agrees as closely as only a truly flat thing does."""

    @property
    def is_crisp(self) -> bool:
        """Print is; a building or a toy is not."""
        return self.crispness > 0.65

    @property
    def is_still(self) -> bool:
        """Whether the plane has the same place in both pictures."""
        return bool(np.abs(outline(self.warp) - SQUARE).max() < 0.04)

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


def _matched(first: Picture, second: Picture, warp: np.ndarray) -> np.ndarray:
    """(n, 2) in the first picture: the correct matches, given a warp onto the second's pixels."""
    partner, distance = correct_matches(first.sought, in_template(second.seen, warp))
    return first.sought.frames[(partner >= 0) & (distance < 0.7 * ALIKE), 0]


def _link(first: Picture, second: Picture, guess: np.ndarray) -> Link | None:
    """Align the part that has correct matches, since the rest would pull it askew; then compare all of the picture."""
    warp, matched = guess.copy(), _matched(first, second, guess)
    if len(matched) < _LEAST_MATCHES / 2:
        return None
    near = cv2.dilate(filled(convex_hull(matched)).astype(np.uint8) * 255, np.ones((7, 7), np.uint8))
    part = Pyramid(first.template.pixels.copy(), first.template.levels)
    for index in range(len(part.levels)):
        pixels = part.level(index)
        pixels &= cv2.resize(near, pixels.shape[::-1], interpolation=cv2.INTER_NEAREST)
    level = descend(part, second.pyramid, warp, _CELLS // 3, _CELLS, (0.0, 0.0, 0.0), np.empty((8, 8)))[0]
    if level < 0:
        return None
    matched = _matched(first, second, warp)
    cells = examine(first.template, level, second.pyramid, warp)
    if len(matched) < _LEAST_MATCHES or cells[PROOF].sum() < 6:
        return None
    correlation, visible = cells[CORRELATION], cells[SEEN_CONTRAST] > 0
    textured = (np.maximum(cells[MODEL_CONTRAST], cells[SEEN_CONTRAST]) > 4) & visible
    alike = cv2.blur((correlation - 0.45) * textured, (3, 3)) > 0.04
    patches = cv2.connectedComponents(alike.astype(np.uint8), connectivity=4)[1]
    anchors = np.bincount(patches[_cell_of(matched, patches.shape)], minlength=patches.max() + 2)
    is_shading = np.minimum(cells[MODEL_CONTRAST], cells[SEEN_CONTRAST]) < 2  # which correlates by chance
    agrees = alike & ~is_shading & (anchors >= max(3, 0.1 * anchors[1:].max()))[patches] & (correlation > 0.7)
    if agrees.sum() < _LEAST_MATCHES or not _as_map(agrees).any():
        return None
    differs, crispness = textured & ~alike & (correlation < 0.45), float((correlation[agrees] > 0.9).mean())
    return Link(np.linalg.inv(second.warp) @ warp, _as_map(agrees), _as_map(differs), _as_map(visible), crispness)


def _tried(first: Picture, second: Picture, guesses: np.ndarray) -> Iterator[Link]:
    for guess in guesses[(guesses[:, SUPPORT] >= 6) & (guesses[:, VOTES] > 0.3)][:_TRIES]:
        link = _link(first, second, guess[WARP:].reshape(3, 3))
        if link and link.extent.mean() < 0.5:  # a better warp has more correct matches, and so reaches further
            link = _link(first, second, second.warp @ link.warp) or link
        if link:
            yield link


def _is_new(link: Link, known: list[Link]) -> bool:
    """A pattern that repeats within a known plane is no other plane."""
    return not any(
        old.agrees[link.agrees].mean() > 0.5 or 2 * (old.there & link.there).sum() > link.there.sum() for old in known
    )


def links_between(first: Picture, second: Picture) -> list[Link]:
    """The planes of the first picture that the second shows, the best supported first."""
    if not second.has_detail or min(len(first.sought.codes), len(second.seen.codes)) < _LEAST_MATCHES:
        return []
    matches = (second.seen.frames, *first.index.nearest(second.seen.codes))
    cells = _cell_of(transform(np.linalg.inv(second.warp), second.seen.frames[:, 0]), GRID)
    free = np.ones(len(second.seen.codes), bool)
    links: list[Link] = []
    while len(links) < _MOST_PLANES and free.any():
        frames, nearest, distances = (part[free] for part in matches)
        tried = _tried(first, second, guess_warps(frames, nearest, distances, first.index.entries.places))
        if not (link := next((link for link in tried if _is_new(link, links)), None)):
            break
        links.append(link)
        free &= ~link.there[cells]
    return [link for link in links if link.crispness >= 0.55 * max(other.crispness for other in links)]
