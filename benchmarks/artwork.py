"""Any number of distinct pictures, for large libraries and for clutter."""

import cv2
import numpy as np

_LETTERS = list("ABCDEFGHKLMNPRSTUVWXYZabdefghkmnpqrsty0123456789")


def artwork(seed: int, shape: tuple[int, int] = (300, 400)) -> np.ndarray:
    """BGR, like a package's print: clouds, shapes and lettering. A seed always gives the same one."""
    rng, size = np.random.default_rng(seed), shape[::-1]
    image = np.full((*shape, 3), 128, np.float32)
    for cells, contrast in ((3, 45), (9, 25), (27, 16), (81, 9)):
        noise = rng.normal(0, contrast, (cells, cells, 3)).astype(np.float32)
        image += cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC)
    image = image.clip(0, 255).astype(np.uint8)
    for number in range(image.size // 8000):
        colour, centre = rng.integers(0, 256, 3).tolist(), rng.integers(0, size)
        if number % 8 == 7:
            word, font = "".join(rng.choice(_LETTERS, 5)), int(rng.integers(0, 5))
            cv2.putText(image, word, (centre - (40, 0)).tolist(), font, rng.uniform(0.6, 1.4), colour, 2, cv2.LINE_AA)
        elif number % 3:
            corners = centre + rng.normal(0, rng.uniform(6, 28), (rng.integers(3, 7), 2))
            cv2.fillPoly(image, [corners.astype(np.int32)], colour, cv2.LINE_AA)
        else:
            axes, thickness = rng.integers(4, 30, 2).tolist(), int(rng.choice([-1, 2]))
            cv2.ellipse(image, centre.tolist(), axes, rng.uniform(0, 180), 0, 360, colour, thickness, cv2.LINE_AA)
    return image
