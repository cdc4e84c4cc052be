"""The detector and the enroller: ros2 launch mitd_ros mitd.launch.py image:=/camera/image_raw"""

from pathlib import Path

from launch.actions import Shutdown
from launch.conditions import IfCondition

from mitd_ros.nodes.launching import SHARE, describe, node, parameters

ARGUMENTS = {
    "image": ("image", "The camera's image topic, without /compressed."),
    "camera_info": ("", "Its calibration topic. Empty: the camera_info beside the image topic."),
    "image_transport": ("", "raw or compressed. Empty: as in the parameter file."),
    "library": ("", "Folder of targets. Empty: as in the parameter file."),
    "mirror": ("", "Namespace of an enroller whose library the detector copies. Empty: as in the parameter file."),
    "namespace": ("", "Of the nodes, their topics and their services. Give each camera its own."),
    "params_file": (str(SHARE / "config/mitd.yaml"), "Parameter file."),
    "use_sim_time": ("", "true to follow /clock. Empty: as in the parameter file."),
    "enroller": ("true", "false to start only the detector."),
}


def start(given):
    params_file = Path(given["params_file"]).expanduser()
    if not params_file.is_file():  # launch_ros would only warn, and run with the defaults
        raise FileNotFoundError(f"the parameter file {params_file} does not exist")
    overrides = parameters(given, image_transport=str, library=str, mirror=str, use_sim_time=bool)
    values = [params_file, overrides] if overrides else [params_file]
    return [
        node("detector", given, parameters=values, publishes_images=True, on_exit=Shutdown()),
        node("enroller", given, parameters=values, condition=IfCondition(given["enroller"])),
    ]


def generate_launch_description():
    return describe(ARGUMENTS, start)
