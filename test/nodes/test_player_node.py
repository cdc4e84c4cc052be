import json
import os

import numpy as np
from rig import CAMERA
from sensor_msgs.msg import CameraInfo, Image

from mitd_ros.media.bag_writer import BagWriter, write_camera_bag
from mitd_ros.media.bags import typestore
from mitd_ros.media.calibration import CameraInfos, read_calibration
from mitd_ros.media.files import write_image
from mitd_ros.media.frame import Frame
from mitd_ros.media.sources import open_source
from mitd_ros.media.videos import VideoWriter
from mitd_ros.nodes.images import decode, seconds

LEVELS = [40, 120, 200]
PICTURES = [np.full((48, 64, 3), level, np.uint8) for level in LEVELS]


def test_a_folder_is_played_once_and_in_order(rig):
    (folder := rig.folder / "it's 12: Bilder").mkdir()
    for index, picture in enumerate(PICTURES):
        write_image(folder / f"{index + 9}.png", picture)
    (folder / "10a.png").write_bytes(b"damaged")
    images = rig.listen(Image, "cam/image")
    player = rig.start("player", source=folder, frame_id="lens", remap={"image": "cam/image"})
    rig.wait(lambda: player.poll() == 0 and len(images) == 3, "the pictures")
    assert [decode(image).mean() for image in images] == LEVELS
    assert {image.header.frame_id for image in images} == {"lens"}
    assert "10a.png" in rig.log("player")
    assert "Traceback" not in rig.log("player")


def test_a_video_loops_with_rising_stamps_and_its_calibration(rig):
    with VideoWriter(rig.folder / "clip.avi", 30) as video:
        for picture in PICTURES:
            video.write(picture)
    calibration = rig.folder / "camera.yaml"
    calibration.write_text(f"camera_matrix: {CAMERA.k.tolist()}\ndistortion_coefficients: [-0.1, 0, 0, 0, 0]")
    images, infos = rig.listen(Image, "cam/image"), rig.listen(CameraInfo, "cam/camera_info")
    rig.start(
        "player", source=rig.folder / "clip.avi", loop=True, calibration=calibration, remap={"image": "cam/image"}
    )
    rig.wait(lambda: len(images) >= 7 and infos, "more than two passes")
    np.testing.assert_allclose([decode(image).mean() for image in images[:6]], LEVELS * 2, atol=3)
    assert (np.diff([seconds(image.header.stamp) for image in images]) > 0).all()
    assert (infos[0].width, infos[0].height, infos[0].d[0], *infos[0].k) == (64, 48, -0.1, *CAMERA.k.ravel())
    rig.answer(images, infos[-1].header)


def test_a_right_cameras_file_with_a_region_in_a_corner_is_published_so_that_it_is_accepted(rig):
    write_image(source := rig.folder / "corner.png", PICTURES[0])
    roi, p = {"x_offset": 8, "y_offset": 4, "width": 128, "height": 96}, np.column_stack([CAMERA.k, (-60, 0, 0)])
    fields = {"K": CAMERA.k.tolist(), "D": [], "P": p.tolist(), "width": 640, "height": 480, "roi": roi}
    (calibration := rig.folder / "right.json").write_text(json.dumps({**fields, "binning_x": 2, "binning_y": 2}))
    infos, heard = rig.listen(CameraInfo, "camera_info"), CameraInfos("/image", rectified=False)
    rig.start("player", source=source, calibration=calibration, loop=True, wait=False)
    heard.add(rig.wait(lambda: infos, "camera_info")[0], 0)
    assert heard.camera_for("camera", PICTURES[0].shape, 0) == read_calibration(calibration)


def test_a_cut_bag_is_played_with_the_camera_info_that_is_named(rig):
    frames = [Frame(picture, index / 10, "") for index, picture in enumerate(PICTURES)]
    write_camera_bag(rig.folder / "whole", frames, CAMERA.k)
    with BagWriter(rig.folder / "bag") as bag:
        for (topic, kind), received, data in open_source(rig.folder / "whole").messages():
            bag.write(
                topic.replace("camera/camera_info", "rear/info"), received, typestore().deserialize_cdr(data, kind)
            )
    file = rig.folder / "bag/bag.mcap"
    os.truncate(file, file.read_bytes().index(PICTURES[2].tobytes()) + 100)
    images, infos = rig.listen(Image, "image"), rig.listen(CameraInfo, "lens")
    rig.start("player", source=file.parent, info_topic="/rear/info", loop=True, remap={"camera_info": "lens"})
    rig.wait(lambda: len(images) >= 5 and infos, "more than two passes")
    assert [decode(image).mean() for image in images[:4]] == LEVELS[:2] * 2
    assert list(infos[0].k) == list(CAMERA.k.ravel())
    assert rig.log("player").count("only 2 of the 3 frames that it lists") == 1
