"""Files to try the commands on. The manual's examples use them."""

from itertools import islice
from pathlib import Path

import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.media import scenes
from mitd_ros.media.bag_writer import write_camera_bag
from mitd_ros.media.files import write_image
from mitd_ros.media.frame import DEFAULT_RATE
from mitd_ros.media.videos import VideoWriter

_CALIBRATION = """\
image_width: {cols}
image_height: {rows}
camera_matrix:
  rows: 3
  cols: 3
  data: {k}
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [0.0, 0.0, 0.0, 0.0, 0.0]
"""


def write_samples(folder: Path) -> None:
    """Three views of the demo's target, frames, a video and a bag of it, their calibration, and more objects."""
    if folder.exists() and any(folder.iterdir()):
        raise MitdError(f"{folder} is not empty; choose a new folder for the samples")
    (folder / "objects").mkdir(parents=True)
    for name in ("camera", "chelsea", "rocket"):
        write_image(folder / "objects" / f"{name}.jpg", scenes.picture(name))
    reference, rng = scenes.demo_target()[1], np.random.default_rng(0)
    write_image(folder / "front.jpg", reference)
    for name, tilt, wall in (("left", 30, "gravel"), ("right", -30, "grass")):
        homography = scenes.place(reference, size=400, tilt=tilt, axis=90).homography
        write_image(
            folder / f"{name}.jpg", scenes.expose(scenes.paste(reference, homography, scenes.backdrop(wall)), rng)
        )
    frames = list(islice(scenes.demo_clip(), 45))
    write_image(folder / "scene.jpg", frames[0].image)
    _write_labelled(folder / "frames", rng)
    with VideoWriter(folder / "clip.mp4", DEFAULT_RATE) as video:
        for frame in frames:
            video.write(frame.image)
    write_camera_bag(folder / "drive", frames, scenes.DEMO_K, compressed=True)
    rows, cols = scenes.SHAPE
    (folder / "camera.yaml").write_text(_CALIBRATION.format(rows=rows, cols=cols, k=scenes.DEMO_K.ravel().tolist()))


def _write_labelled(folder: Path, rng: np.random.Generator) -> None:
    """For `mitd evaluate`: the demo's target at three distances, and the wall without it."""
    (name, reference, _), wall = scenes.demo_target(), scenes.backdrop("brick")
    shots = [scenes.paste(reference, scenes.place(reference, size=size).homography, wall) for size in (300, 180, 90)]
    for label, images in ((name, shots), ("empty", [wall])):
        (folder / label).mkdir(parents=True)
        for number, image in enumerate(images):
            write_image(folder / label / f"{number}.jpg", scenes.expose(image, rng))
