import numpy as np

from mitd_ros.vision.features.repeatability import correct_matches
from mitd_ros.vision.features.sift import NO_FEATURES, Features


def test_the_partner_is_the_most_alike_of_those_in_the_same_place():
    rng = np.random.default_rng(0)
    frames = rng.normal(size=(300, 3, 2)) * rng.uniform(0.01, 0.3, (300, 1, 1))
    frames[:, 0] = rng.uniform(-1.6, 1.6, (300, 2))
    moved = frames.repeat(3, 0) + rng.normal(0, 0.3, (900, 3, 2)) @ frames.repeat(3, 0)[:, 1:]
    own, others = (
        Features(np.float32(part), rng.integers(-60, 60, (len(part), 64), np.int8), np.ones(len(part)))
        for part in (frames, moved)
    )
    errors = (moved - frames[:, None]) @ np.linalg.inv(frames[:, None, 1:])
    distances = ((own.descriptors[:, None].astype(int) - others.descriptors) ** 2).sum(2)
    distances = np.where((errors**2).sum(3) @ (0.5, 3, 3) < 1.5, distances, np.inf)
    is_matched = np.isfinite(distances.min(1))
    partners, found = correct_matches(own, others)
    assert 100 < is_matched.sum() < 300
    assert (partners == np.where(is_matched, distances.argmin(1), -1)).all()
    assert (found == np.where(is_matched, distances.min(1), -1)).all()
    assert (correct_matches(own, NO_FEATURES)[0] == -1).all()
