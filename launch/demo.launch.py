"""The detector, the enroller and the player, until Ctrl-C. It also takes the arguments of mitd.launch.py.

Without a source, it plays the bundled clip and enrols that clip's target into a temporary library.
"""

from tempfile import TemporaryDirectory

from launch.actions import RegisterEventHandler, SetEnvironmentVariable
from launch.conditions import IfCondition
from launch.event_handlers import OnShutdown
from launch_ros.actions import Node

from mitd_ros.nodes.launching import SHARE, describe, detector_and_enroller, node, parameters

ARGUMENTS = {
    "source": ("", "A picture, a folder of pictures or a video. Empty: the bundled clip."),
    "clip": ("solid", "The bundled clip: solid for a turning carton, flat for a picture."),
    "calibration": ("", "The calibration file of the source's camera, for poses."),
    "library": ("", "Folder of targets. Empty: the user's for a source, a temporary one for the bundled clip."),
    "output": ("", "Where to save an annotated frame of the bundled clip."),
    "rviz": ("false", "true to show the result in RViz."),
}


def start(given):
    actions, library = [SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")], given["library"]
    if given["source"] and given["output"]:
        raise ValueError("output is for the bundled clip; for a source, use mitd detect --output or debug_image")
    if not given["source"]:
        actions.append(node("demo", given, parameters=[parameters(given, clip=str, output=str)]))
        if not library:
            folder = TemporaryDirectory(prefix="mitd_demo_", ignore_cleanup_errors=True)
            actions.append(RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: folder.cleanup())))
            library = folder.name
    playing = {"loop": True, **parameters(given, source=str, clip=str, calibration=str)}
    layout = ["-d", str(SHARE / "config/mitd.rviz")]
    namespace = given.get("namespace") or None
    return [
        *actions,
        detector_and_enroller(library=library),
        node("player", given, parameters=[playing], publishes_images=True),
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=namespace,
            arguments=layout,
            condition=IfCondition(given["rviz"]),
        ),
    ]


def generate_launch_description():
    return describe(ARGUMENTS, start)
