"""How much each pixel looks like the object rather than its background, by colour."""

import cv2
import numpy as np

from mitd_ros.enrollment.stereo.crops import Crops

# No pixel is surer than these log odds. More lets fewer views carve a voxel, and so does a highlight or a hand.
MAX_LOG_ODDS = 3.0
# The share of each histogram that is spread over all colours. The object's is greater, since its plain parts give no
# surfels to learn from: a colour that neither has shown is taken for the object's.
OBJECT_FLOOR, BACKGROUND_FLOOR = 0.1, 0.02
# The weight of a view's own background against that of all views. More follows a room that changes from view to view.
OWN_BACKGROUND = 0.5
_LUMA_BINS, _CHROMA_BINS = 16, 48
_BINS = _LUMA_BINS * _CHROMA_BINS**2


def colour_bins(crops: Crops) -> np.ndarray:
    """The histogram bin of every pixel."""
    pixels = np.stack([cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb) for image in crops.colour])
    luma, red, blue = (
        (np.arange(256, dtype=np.int32) * count >> 8)[pixels[..., channel]]
        for channel, count in enumerate((_LUMA_BINS, _CHROMA_BINS, _CHROMA_BINS))
    )
    return (red * _CHROMA_BINS + blue) * _LUMA_BINS + luma


def object_log_odds(bins: np.ndarray, foreground: np.ndarray, background: np.ndarray) -> np.ndarray:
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
