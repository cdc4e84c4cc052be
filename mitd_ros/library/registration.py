"""What unlabelled views have in common. That is the object, and the rest is background."""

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
    """One plane of a picture, found in another."""

    warp: np.ndarray
    """From the first picture's unit coordinates to the second's."""
    points: np.ndarray
    """(n, 2) in the first: correct matches, and the cells around them that agree."""
    differing: np.ndarray
    """(m, 2) in the first: cells that the second shows too, and shows otherwise."""
    cell: float
    """The share of the first picture that a cell is."""

    @property
    def is_still(self) -> bool:
        """Whether the plane has the same place in both pictures."""
        return bool(np.abs(outline(self.warp) - SQUARE).max() < 0.04)


def hull(points: np.ndarray) -> np.ndarray:
    return cv2.convexHull(points.astype(np.float32))[:, 0]


def share(points: np.ndarray) -> float:
    """Of a picture, that the hull of points in its unit coordinates covers."""
    return cv2.contourArea(hull(points)) / 4


def _cell_centres(chosen: np.ndarray) -> np.ndarray:
    return (np.argwhere(chosen)[:, ::-1] + 0.5) / chosen.shape[::-1] * 2 - 1


def _link(first: Picture, second: Picture, guess: np.ndarray) -> Link | None:
    warp = guess.copy()
    level = descend(first.template, second.pyramid, warp, _CELLS // 3, _CELLS, (0.0, 0.0, 0.0), np.empty((8, 8)))[0]
    if level < 0:
        return None
    partner, distance = correct_matches(first.sought, in_template(second.seen, warp))
    matched = first.sought.frames[(partner >= 0) & (distance < 0.7 * ALIKE), 0]
    cells = examine(first.template, level, second.pyramid, warp)
    if len(matched) < _LEAST_MATCHES or cells[PROOF].sum() < 6:
        return None
    textured = (np.maximum(cells[MODEL_CONTRAST], cells[SEEN_CONTRAST]) > 5) & (cells[SEEN_CONTRAST] > 0)
    agrees = cv2.blur((cells[CORRELATION] - 0.5) * textured, (3, 3)) > 0
    patches = cv2.connectedComponents(agrees.astype(np.uint8), connectivity=4)[1]
    column, row = ((matched.T.clip(-1, 0.999) + 1) / 2 * np.array(agrees.shape)[::-1, None]).astype(int)
    anchored = (np.bincount(patches[row, column], minlength=patches.max() + 1) >= 3)[patches]
    agreeing = agrees & anchored & (cells[CORRELATION] > 0.7)
    points = np.vstack([_cell_centres(agreeing), matched[(agrees & anchored)[row, column]]])
    if len(points) < _LEAST_MATCHES:
        return None
    differing = _cell_centres(textured & ~agrees & (cells[CORRELATION] < 0.5))
    return Link(np.linalg.inv(second.warp) @ warp, points, differing, 1 / agrees.size)


def _is_only_a_mark(links: list[Link]) -> bool:
    """A logo or a banner, which different sides of one object share too."""
    points = np.vstack([link.points for link in links])
    there = np.vstack([transform(link.warp, link.points) for link in links])
    is_banner = np.ptp(points, axis=0).min() < 0.5 and (np.abs(points).max(0) > 0.85).all()
    return max(share(points), share(there)) < (0.25 if is_banner else 0.05)


def links_between(first: Picture, second: Picture) -> list[Link]:
    """The planes of the first picture that the second shows, the best supported first."""
    if min(len(first.sought.codes), len(second.seen.codes)) < _LEAST_MATCHES:
        return []
    guesses = guess_warps(second.seen.frames, *first.index.nearest(second.seen.codes), first.index.entries.places)
    strong = guesses[(guesses[:, SUPPORT] >= 6) & (guesses[:, VOTES] > max(0.3, 0.02 * guesses[:1, VOTES].sum()))]
    links = [link for guess in strong[:_MOST_PLANES] if (link := _link(first, second, guess[WARP:].reshape(3, 3)))]
    return [] if not links or _is_only_a_mark(links) else links
