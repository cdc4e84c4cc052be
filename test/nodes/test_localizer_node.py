"""The localizer beside a detector, on tf2_ros. test/localization has its geometry."""

from importlib.util import find_spec

import pytest
import robot_scenarios
from builtin_interfaces.msg import Time
from hall import POSTERS, miss, placed, robot
from rig import Rig, facts
from std_srvs.srv import Trigger

from mitd_interfaces.srv import Survey
from mitd_ros.localization.landmark_file import read_landmarks

pytestmark = pytest.mark.skipif(not find_spec("tf2_ros"), reason="tf2_ros is absent")
MIDDLE = robot(2.9, 2)


@pytest.fixture(scope="module")
def running(posters):
    with Rig() as rig:
        rig.start("detector", library=posters.folder)
        rig.start("localizer", landmarks=rig.folder / "map.yaml", remap={"/tf": "tf", "/tf_static": "tf_static"})
        rig.status("map.yaml does not exist; type landmarks into it, or call survey")
        yield robot_scenarios.Driver(rig, prefix="")


def start_with(driver, text):
    rig = driver.rig
    (rig.folder / "map.yaml").write_text(text)
    rig.status(lambda status: facts(status).get("landmarks") == str(text.count("name")))
    assert rig.call(Trigger, "forget").success
    return rig.folder / "map.yaml"


def test_the_first_landmark_is_surveyed_from_the_robots_pose_in_tf(running):
    path = start_with(running, "")
    assert "TF has no pose" in running.survey(MIDDLE, name="coffee", use_tf=True).message
    assert "the robot is not localised" in running.survey(MIDDLE, name="coffee", localised=True).message
    assert path.read_text() == ""
    answer = running.survey(MIDDLE, name="coffee", localised=True, use_tf=True)
    assert "from the robot's pose in TF" in answer.message
    assert miss(read_landmarks(path)[0].pose, POSTERS[1].pose)[0] < 0.005


def test_survey_drive_and_a_poster_that_is_moved(running):
    rig, path = running.rig, start_with(running, robot_scenarios.TWO_POSTERS)
    robot_scenarios.survey_and_drive_past(running, path)

    hanging = [placed("astronaut", 5, 2.75, 1), *POSTERS[1:]]
    for _ in range(30):
        running.locate(MIDDLE, hanging)
    rig.status("astronaut is not used, since it disagreed with chelsea and coffee")
    assert "give replace" in running.survey(MIDDLE, hanging, name="astronaut").message
    assert running.survey(MIDDLE, hanging, name="astronaut", replace=True).success
    running.locate(MIDDLE, hanging[:1])


def test_a_broken_file_leaves_the_map(running):
    path = start_with(running, robot_scenarios.TWO_POSTERS)
    path.write_text(robot_scenarios.TWO_POSTERS.replace("0.75", "75 cm"))
    running.rig.status("map.yaml, line 3: position needs a number")
    running.locate(MIDDLE)


def test_a_camera_that_tf_does_not_know_is_reported(running):
    running.rig.status("does not lead from base_link to 'stray'", frame=running.photo(MIDDLE), frame_id="stray")


def test_a_bag_that_starts_again_has_its_odometry_again(running):
    """TF would refuse odometry that is older than what it has, and with it the survey's pose of the robot."""
    start_with(running, "")
    running.look(MIDDLE, localised=True)
    for index in range(30):
        header = running.rig.show(running.photo(MIDDLE), stamp=Time(sec=5, nanosec=index * 30_000_000)).header
        running.wheels.report(MIDDLE, header.stamp, localised=True)
    running.rig.idle(0.1)
    answer = running.rig.call(Survey, "survey", name="coffee", use_tf=True)
    assert answer.success, answer.message


def test_without_a_file_it_does_not_start(rig):
    assert rig.start("localizer").wait(300) == 1
    assert "set landmarks to the file" in rig.log("localizer")
