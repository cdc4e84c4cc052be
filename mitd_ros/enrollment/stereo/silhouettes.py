"""How much each pixel looks like the object rather than its background, by colour."""

import cv2
import numpy as np

from mitd_ros.enrollment.stereo.crops import Crops
from mitd_ros.enrollment.stereo.masks import erode, spread
from mitd_ros.enrollment.stereo.patch_match import STRIDE
from mitd_ros.enrollment.stereo.segmentation import Segmentation
from mitd_ros.enrollment.stereo.surfels import Surfels

# No pixel is surer than these log odds. More lets fewer views carve a voxel, and so does a highlight or a hand.
MAX_LOG_ODDS = 3.0
# The share of each histogram that is spread over all colours. The object's is greater, since its plain parts give no
# surfels to learn from: a colour that neither has shown is taken for the object's.
OBJECT_FLOOR, BACKGROUND_FLOOR = 0.1, 0.02
# The weight of a view's own background against that of all views. More follows a room that changes from view to view.
OWN_BACKGROUND = 0.5
# Pixels along an outline that teach neither side. More keeps the histograms pure, and loses thin parts.
OUTLINE = 2
# Of a crop's height: what is so far from all surfels is background at first. Less takes plain parts for it.
FAR = 1 / 6
_LUMA_BINS, _CHROMA_BINS = 16, 48
_BINS = _LUMA_BINS * _CHROMA_BINS**2


class Silhouettes:
    """The log odds (views, rows, columns) that a pixel shows the object. Stereo settles the pixels that it matched."""

    def __init__(self, crops: Crops, surfels: Surfels, parts: Segmentation) -> None:
        self._crops, self._bins = crops, _colour_bins(crops)
        self._teachers = crops.in_window & np.isin(np.arange(len(crops)), parts.views)[:, None, None]
        self._on_object, self._elsewhere, self._still = (
            spread(nodes, STRIDE, crops.grey.shape) for nodes in (parts.on_object, parts.elsewhere, surfels.still)
        )
        self._settled = erode(self._on_object, OUTLINE).astype(np.float32) - erode(self._elsewhere, OUTLINE)

    def from_surfels(self) -> np.ndarray:
        """With the colours of the object's surfels, against all that is still, outside the box or far from them."""
        far = erode(~self._on_object, int(FAR * self._bins.shape[1]))
        return self._log_odds(self._on_object, ~self._crops.in_box | self._elsewhere | self._still | far)

    def from_masks(self, masks: np.ndarray) -> np.ndarray:
        """With the colours inside and outside an earlier outline."""
        return self._log_odds(erode(masks, OUTLINE), erode(~masks, OUTLINE + 1))

    def _log_odds(self, foreground: np.ndarray, background: np.ndarray) -> np.ndarray:
        odds = _colour_log_odds(self._bins, foreground & self._teachers, background & self._teachers)
        return np.clip(odds + MAX_LOG_ODDS * self._settled, -MAX_LOG_ODDS, MAX_LOG_ODDS) * self._crops.in_photo


def _colour_bins(crops: Crops) -> np.ndarray:
    """The histogram bin of every pixel."""
    pixels: np.ndarray = np.stack([cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb) for image in crops.colour])
    luma, red, blue = (
        (np.arange(256, dtype=np.int32) * count >> 8)[pixels[..., channel]]
        for channel, count in enumerate((_LUMA_BINS, _CHROMA_BINS, _CHROMA_BINS))
    )
    return (red * _CHROMA_BINS + blue) * _LUMA_BINS + luma


def _colour_log_odds(bins: np.ndarray, foreground: np.ndarray, background: np.ndarray) -> np.ndarray:
    """The log likelihood ratio of every pixel, by histograms of the pixels in the two masks."""
    ours = _histogram(bins[foreground]) + OBJECT_FLOOR / _BINS
    common = (1 - OWN_BACKGROUND) * _histogram(bins[background]) + BACKGROUND_FLOOR / _BINS
    odds = np.empty(bins.shape, np.float32)
    for view, colours in enumerate(bins):
        theirs = common + OWN_BACKGROUND * _histogram(colours[background[view]])
        table = np.log(ours / theirs).clip(-MAX_LOG_ODDS, MAX_LOG_ODDS).astype(np.float32)
        odds[view] = cv2.GaussianBlur(table[colours], (0, 0), 1.0)
    return odds


def _histogram(bins: np.ndarray) -> np.ndarray:
    counts = np.bincount(bins, minlength=_BINS).astype(np.float32).reshape(_CHROMA_BINS, _CHROMA_BINS, _LUMA_BINS)
    return cv2.GaussianBlur(counts, (3, 3), 0.5).ravel() / max(len(bins), 1)
