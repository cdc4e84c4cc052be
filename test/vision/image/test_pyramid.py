import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mitd_ros.vision.image.pyramid import gaussian_pyramid, to_grey


@given(st.integers(2, 150), st.integers(2, 150), st.sampled_from([(), (3,), (4,)]), st.sampled_from([1, 8]))
def test_the_octaves_are_those_of_opencv(rows, columns, channels, least):
    image = np.random.default_rng(rows).integers(0, 256, (rows, columns + 3, *channels), np.uint8)[:, 3:]
    pyramid, expected = gaussian_pyramid(image, least), to_grey(image)
    for level in range(len(pyramid.levels)):
        assert np.array_equal(pyramid.level(level), expected)
        expected = cv2.pyrDown(expected)
