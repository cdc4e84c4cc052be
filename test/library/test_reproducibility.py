import pickle
import shutil

import cv2
import numpy as np

from mitd_ros import Detector, Library
from mitd_ros.media.scenes import backdrop, expose, paste, picture, place


def sign(number):
    image = np.full((200, 520, 3), 245, np.uint8)
    cv2.rectangle(image, (8, 8), (511, 191), (20, 20, 20), 5)
    return cv2.putText(image, f"DOCK {number}", (35, 140), cv2.FONT_HERSHEY_DUPLEX, 3.8, (20, 20, 20), 10, cv2.LINE_AA)


def test_detections_depend_on_the_target_files_alone(tmp_path):
    rng = np.random.default_rng(0)
    targets = {f"dock {number}": sign(number) for number in range(1, 10)} | {"twin": sign(3), "cup": picture("coffee")}
    frames = [
        expose(paste(image, place(image, size=size, tilt=rng.uniform(0, 40)).homography, backdrop("gravel")), rng)
        for image in targets.values()
        for size in (80, 200)
    ]

    def detections(library):
        found = list(map(Detector(library).detect, frames))
        assert sum(map(bool, found)) >= len(targets)
        return [[(one.name, pickle.dumps(one)) for one in each] for each in found]

    orderly, winding = Library(tmp_path / "orderly"), Library(tmp_path / "winding")
    for name, image in targets.items():
        orderly.enroll(name, [image], width=0.3)
    winding.enroll("dock 5", [picture("camera")])
    for name, image in reversed(targets.items()):
        winding.enroll(name, [image], width=0.3, replace=name in winding)
    winding.enroll("dock 0", [sign(0)])
    winding.remove("dock 0")
    expected = detections(orderly)
    assert detections(winding) == expected
    assert detections(Library(winding.folder)) == expected
    shutil.rmtree(winding.folder / ".cache")
    assert detections(Library(winding.folder)) == expected
