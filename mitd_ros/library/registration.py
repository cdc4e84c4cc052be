"""Which planes of one view another view shows too, cell by cell."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mitd_ros.library.simulation import Face, Viewpoint, observe
from mitd_ros.vision.consensus import SUPPORT, VOTES, WARP, guess_warps
from mitd_ros.vision.evidence import CORRELATION, MODEL_CONTRAST, PROOF, SEEN_CONTRAST, examine
from mitd_ros.vision.geometry import SQUARE, outline, transform, whole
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
_LEAST_MATCHES, _MOST_PLANES = 10, 6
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
    def is_still(self) -> bool:
        """Whether the plane has the same place in both pictures."""
        return bool(np.abs(outline(self.warp) - SQUARE).max() < 0.04)

    @cached_property
    def extent(self) -> np.ndarray:
        """The map of the convex hull of `agrees`."""
        return filled(hull(self.agrees))


def hull(chosen: np.ndarray) -> np.ndarray:
    """The convex outline, in unit coordinates, of a map that is not empty."""
    cells = cv2.convexHull(cv2.findNonZero(chosen.astype(np.uint8))).astype(np.float32)
    corners = cv2.convexHull((cells + SQUARE / 2).astype(np.float32).reshape(-1, 2))[:, 0]
    return transform(np.linalg.inv(whole(GRID)), corners)


def filled(polygon: np.ndarray, shape: tuple[int, ...] = GRID) -> np.ndarray:
    """The map of a convex outline in unit coordinates."""
    points = np.rint(16 * transform(whole(shape), polygon)).astype(np.int32)
    return cv2.fillConvexPoly(np.zeros(shape, np.uint8), points, (1,), shift=4) > 0


def _as_map(cells: np.ndarray) -> np.ndarray:
    return cv2.resize(cells.astype(np.float32), GRID) > 0.5


def _link(first: Picture, second: Picture, guess: np.ndarray, template: Pyramid) -> Link | None:
    """Align a template of the first picture, or of a part of it, and compare all of the picture there."""
    warp = guess.copy()
    level = descend(template, second.pyramid, warp, _CELLS // 3, _CELLS, (0.0, 0.0, 0.0), np.empty((8, 8)))[0]
    if level < 0:
        return None
    partner, distance = correct_matches(first.sought, in_template(second.seen, warp))
    matched = first.sought.frames[(partner >= 0) & (distance < 0.7 * ALIKE), 0]
    cells = examine(first.template, level, second.pyramid, warp)
    if len(matched) < _LEAST_MATCHES or cells[PROOF].sum() < 6:
        return None
    correlation, visible = cells[CORRELATION], cells[SEEN_CONTRAST] > 0
    textured = (np.maximum(cells[MODEL_CONTRAST], cells[SEEN_CONTRAST]) > 4) & visible
    alike = cv2.blur((correlation - 0.45) * textured, (3, 3)) > 0.01
    patches = cv2.connectedComponents(alike.astype(np.uint8), connectivity=4)[1]
    column, row = ((matched.T.clip(-1, 0.999) + 1) / 2 * np.array(alike.shape)[::-1, None]).astype(int)
    anchored = (np.bincount(patches[row, column], minlength=patches.max() + 1) >= 3)[patches]
    agrees = alike & anchored & (correlation > 0.7)
    if agrees.sum() < _LEAST_MATCHES or not _as_map(agrees).any():
        return None
    differs, crispness = textured & ~alike & (correlation < 0.45), float((correlation[agrees] > 0.9).mean())
    return Link(np.linalg.inv(second.warp) @ warp, _as_map(agrees), _as_map(differs), _as_map(visible), crispness)


def _refined(first: Picture, second: Picture, link: Link) -> Link:
    """Aligned again without the rest of the picture, which pulls a small plane askew."""
    if link.extent.mean() > 0.4:
        return link
    near = cv2.dilate(link.extent.astype(np.uint8) * 255, np.ones((5, 5), np.uint8))
    again = _link(first, second, second.warp @ link.warp, make_template(first.face.grey, near, _CELLS))
    return again if again and again.agrees.sum() > 0.9 * link.agrees.sum() else link


def links_between(first: Picture, second: Picture) -> list[Link]:
    """The planes of the first picture that the second shows, the best supported first."""
    if min(len(first.sought.codes), len(second.seen.codes)) < _LEAST_MATCHES:
        return []
    guesses = guess_warps(second.seen.frames, *first.index.nearest(second.seen.codes), first.index.entries.places)
    strong = guesses[(guesses[:, SUPPORT] >= 6) & (guesses[:, VOTES] > max(0.3, 0.005 * guesses[:1, VOTES].sum()))]
    links: list[Link] = []
    here, there = np.zeros(GRID, bool), np.zeros(GRID, bool)  # what is explained, in either picture
    for guess in strong[:_MOST_PLANES]:
        link = _link(first, second, guess[WARP:].reshape(3, 3), first.template)
        if link is None or here[link.agrees].mean() > 0.5:
            continue
        link = _refined(first, second, link)
        onto = whole(GRID) @ link.warp @ np.linalg.inv(whole(GRID))
        seen = cv2.warpPerspective(link.agrees.astype(np.uint8), onto, GRID, flags=cv2.INTER_NEAREST) > 0
        if (there & seen).sum() < 0.5 * seen.sum():  # else it is only a repeat within a plane's pattern
            links.append(link)
            here, there = here | link.agrees, there | seen
    return links
