"""Targets for the tests of the store, and for the processes that those start."""

import numpy as np

from mitd_ros.enrollment.report import EnrollmentReport, ViewUse
from mitd_ros.enrollment.sources import View
from mitd_ros.library.target import Target


def target(name="tea", *, seed=0, shape=(24, 32, 3), width=0.1):
    image = np.random.default_rng(seed).integers(0, 256, shape, np.uint8)
    region = np.array([[1, 2], [50.25, 3], [51, 40], [1 / 3, 41]])
    views = (View(image, (48, 64), region), View(image[::2, ::2], (12, 16)))
    uses = (ViewUse("reference", "the front"), ViewUse("side", "the back"))
    report = EnrollmentReport(name, 80, 900, uses, "good", "plenty of detail", 40, 60, ("茶",), "seen head-on")
    return Target(name, views, width, None, report)


def content(target):
    """Everything in a target, comparable by value."""
    views = [
        (view.image.shape, view.image.tobytes(), view.shape, None if view.region is None else view.region.tolist())
        for view in target.views
    ]
    return target.name, target.width, target.height, target.report, views
