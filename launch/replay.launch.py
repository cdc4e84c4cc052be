"""A bag through the live nodes, on the bag's clock. It also takes the arguments of mitd.launch.py.

ros2 launch mitd_ros replay.launch.py bag:=recording library:=targets
"""

from pathlib import Path

from launch.actions import Shutdown
from launch_ros.parameter_descriptions import ParameterValue

from mitd_ros.media.bags import COMPRESSED_IMAGE, Bag
from mitd_ros.media.sources import open_source
from mitd_ros.nodes.launching import describe, detector_and_enroller, node, parameters

ARGUMENTS = {
    "bag": (None, "A rosbag2: its folder, or one .mcap or .db3 file."),
    "topic": ("", "Its image topic, if it has several."),
    "info_topic": ("", "Its camera_info topic. Empty: the one that belongs to the image topic."),
    "speed": ("1.0", "How many times faster than recorded to play."),
    "loop": ("false", "true to play until Ctrl-C. Otherwise the launch ends with the bag."),
}


def start(given):
    bag = open_source(Path(given["bag"]).expanduser(), given["topic"], info_topic=given["info_topic"])
    if not isinstance(bag, Bag):
        raise ValueError(f"{given['bag']} is not a bag; demo.launch.py plays pictures and videos")
    # Under the recorded name, which tells the detector whether the frames are rectified.
    image = given.get("image") or bag.topic.removesuffix("/compressed").lstrip("/")
    transport = "compressed" if bag.type_name == COMPRESSED_IMAGE else "raw"
    playing = {"source": ParameterValue(str(bag.path), value_type=str), "speed": float(given["speed"])}
    playing |= parameters(given, topic=str, info_topic=str, loop=bool)
    topics = {**given, "image": image}
    if (wanted := "/" + given.get("camera_info", "").lstrip("/")) in bag.info_topics:
        playing.setdefault("info_topic", wanted)
    elif not given["info_topic"]:  # another node's calibration, which the bag's must not mix with
        topics["camera_info"] = ""
    return [
        detector_and_enroller(image=image, image_transport=transport, use_sim_time="true"),
        node("player", topics, parameters=[playing], publishes_images=True, on_exit=Shutdown()),
    ]


def generate_launch_description():
    return describe(ARGUMENTS, start)
