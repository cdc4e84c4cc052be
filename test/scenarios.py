"""What must hold however the nodes were started. test/nodes runs these on processes, test/launch on launch files."""

from itertools import islice

import numpy as np
from rig import NAME, PICTURE, WIDTH, corner_error, names, scene, wall
from rosgraph_msgs.msg import Clock
from vision_msgs.msg import Detection3DArray

from mitd_interfaces.msg import Observation
from mitd_interfaces.srv import ListTargets, RemoveTarget
from mitd_ros import Library
from mitd_ros.media import scenes
from mitd_ros.media.bag_writer import write_camera_bag
from mitd_ros.media.frame import Frame
from mitd_ros.media.shapes import rotation_matrix
from mitd_ros.media.solid_scenes import CARTON_SIZE
from mitd_ros.nodes.images import seconds

BAG_START, BAG_FRAMES = 1000.0, 20


def enrol_detect_and_remove(rig):
    """Needs a detector on cam/image_raw and an enroller, on one empty library."""
    frame, placement = scene()
    rig.plug_in("cam/image_raw", info="cam/camera_info")
    rig.connect()
    assert names(rig.answer(rig.detections, rig.send(frame))) == []

    answer = rig.enroll(width=WIDTH)
    assert answer.success, answer.message
    assert 0 < answer.report.features_kept < answer.report.features_total
    assert [use.role for use in answer.report.views] == ["reference"]
    (target,) = rig.call(ListTargets, "list_targets").targets
    assert (target.name, target.views, target.width, target.report) == (NAME, 1, WIDTH, answer.report)

    seen = rig.find(frame)
    (found,), flat = seen.observations, rig.answer(rig.detections, seen.header)
    assert corner_error(found, placement) < 2
    middle = found.homography.reshape(3, 3) @ [(PICTURE.shape[1] - 1) / 2, (PICTURE.shape[0] - 1) / 2, 1]
    np.testing.assert_allclose([middle[:2] / middle[2], found.centre], [(319.5, 239.5)] * 2, atol=1)
    assert 0 <= found.distance < 0.5 < found.score <= 1
    assert 0 < seen.milliseconds.decode < seen.milliseconds.total
    (detection,) = flat.detections
    assert (names(flat), detection.header, detection.id) == ([NAME], seen.header, str(found.track_id))
    assert detection.results[0].hypothesis.score == found.score
    box = detection.bbox
    np.testing.assert_allclose([box.center.position.x, box.center.position.y], placement.corners.mean(0), atol=15)
    assert 200 < box.size_x < 300
    rig.stream(frame, lambda: rig.observations[-1].observations[0].tf_frame, "a pose from the sibling camera_info")

    assert rig.call(RemoveTarget, "remove_target", name=NAME).success
    rig.find(frame, ())
    assert names(rig.answer(rig.detections, rig.send(wall()))) == []


def follow_the_demo_clip(rig):
    """Needs the three nodes and the demo's client, with the bundled clip in a loop."""
    solids = rig.listen(Detection3DArray, "detections_3d")
    rig.wait(lambda: solids and names(solids[-1]) == [NAME], "a pose")
    assert 0.2 < solids[-1].detections[0].bbox.center.position.z < 0.6

    def states():
        return [found.state for seen in rig.observations for found in seen.observations]

    rig.wait(lambda: states().count(Observation.HELD) >= 30, "thirty frames of following")


def follow_the_carton(rig):
    """The same with the solid clip: one id through a full turn."""
    located = rig.listen(Detection3DArray, "detections_3d")

    def found():
        return [detection for array in located for detection in array.detections]

    def headings():
        turns = [detection.bbox.center.orientation for detection in found()]
        fronts = [rotation_matrix(turn.x, turn.y, turn.z, turn.w)[:, 2] for turn in turns]
        return {int(np.degrees(np.arctan2(x, z)) // 45) for x, _, z in fronts}

    rig.wait(lambda: len(headings()) == 8, "poses from all round")
    assert len({detection.id for detection in found()}) == 1
    size = found()[-1].bbox.size
    np.testing.assert_allclose([size.x, size.y, size.z], CARTON_SIZE, atol=0.003)


def record_bag(folder, **options):
    """Write folder/bag with the start of the demo clip, and folder/targets with its target."""
    frames = (Frame(frame.image, BAG_START + frame.stamp, "") for frame in islice(scenes.demo_clip(), BAG_FRAMES))
    write_camera_bag(folder / "bag", frames, scenes.DEMO_K, **options)
    Library(folder / "targets").enroll(NAME, [PICTURE], width=WIDTH)


def replay_the_bag(rig):
    """Needs a detector on simulated time, and a player with the bag of `record_bag` in a loop."""
    clocks, solids = rig.listen(Clock, "/clock"), rig.listen(Detection3DArray, "detections_3d")

    def found():
        return {
            round((seconds(s.header.stamp) - BAG_START) * 30): s.observations[0]
            for s in rig.observations
            if s.observations
        }

    rig.wait(lambda: len(found()) == BAG_FRAMES and clocks and solids, "the target in each frame of the bag")
    for index, observation in found().items():
        assert corner_error(observation, scenes.demo_placement(PICTURE, index)) < 3
    assert all(BAG_START <= seconds(tick.clock) < BAG_START + 1 for tick in clocks)
    assert names(rig.wait(lambda: next(filter(names, solids), None), "a pose")) == [NAME]
