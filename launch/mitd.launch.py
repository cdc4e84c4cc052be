"""The detector and the enroller: ros2 launch mitd_ros mitd.launch.py image:=/camera/image_raw

With dock:=NAME the detector feeds Nav2's docking server, and with landmarks:=FILE the localizer starts too.
"""

from pathlib import Path

from launch import LaunchContext
from launch.actions import Shutdown
from launch.conditions import IfCondition

from mitd_ros.nodes.launching import SHARE, describe, node, parameters

ARGUMENTS = {
    "image": ("image", "The camera's image topic, raw or compressed."),
    "camera_info": ("", "Its calibration topic. Empty: the camera_info beside the image topic."),
    "image_transport": ("", "raw or compressed. Empty: as in the parameter file."),
    "library": ("", "Folder of targets. Empty: as in the parameter file."),
    "mirror": ("", "Namespace of an enroller whose library the detector copies. Empty: as in the parameter file."),
    "click_to_lock": ("", "true to lock on the box between two clicks on debug_image. Empty: as in the file."),
    "namespace": ("", "Of the nodes, their topics and their services. Give each camera its own."),
    "params_file": (str(SHARE / "config/mitd.yaml"), "Parameter file."),
    "use_sim_time": ("", "true to follow /clock. Empty: as in the parameter file."),
    "enroller": ("true", "false to start only the detector."),
    "dock": ("", "The target whose pose goes to Nav2's detected_dock_pose."),
    "pose_topic": ("", "Where the dock's or the locked target's pose goes. Empty: target_pose, or Nav2's for a dock."),
    "publish_pose": ("", "false if Nav2 switches it on through toggle_pose. Empty: as in the parameter file."),
    "landmarks": ("", "A file of landmarks, for the localizer."),
    "namespace_tf": ("false", "true to keep TF in the namespace, as Nav2 does."),
}


def start(given):
    params_file = Path(given["params_file"]).expanduser()
    if not params_file.is_file():  # launch_ros would only warn, and run with the defaults
        raise FileNotFoundError(f"the parameter file {params_file} does not exist")

    def values(**kinds):
        overrides = parameters(given, use_sim_time=bool, **kinds)
        return [params_file, overrides] if overrides else [params_file]

    camera = {"image_transport": str, "library": str}
    detecting = values(**camera, mirror=str, publish_pose=bool, click_to_lock=bool)
    if given["dock"]:
        detecting.append({"pose_target": parameters(given, dock=str)["dock"]})
    is_tf_local = IfCondition(given["namespace_tf"]).evaluate(LaunchContext())
    tf = ["-r", "/tf:=tf", "-r", "/tf_static:=tf_static"] if is_tf_local else []
    pose_topic = given["pose_topic"] or (given["dock"] and "detected_dock_pose")
    remaps = [*tf, "-r", f"target_pose:={pose_topic}"] if pose_topic else tf
    actions = [
        node("detector", given, parameters=detecting, ros_arguments=remaps, publishes_images=True, on_exit=Shutdown()),
        node("enroller", given, parameters=values(**camera), condition=IfCondition(given["enroller"])),
    ]
    if given["landmarks"]:
        actions.append(node("localizer", given, parameters=values(landmarks=str), ros_arguments=tf, on_exit=Shutdown()))
    return actions


def generate_launch_description():
    return describe(ARGUMENTS, start)
