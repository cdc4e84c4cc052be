"""The stand-ins in tools/wheel_msgs are the same types on the wire as those that a robot has."""

import json
from pathlib import Path

import pytest
from ament_index_python import get_package_share_directory

# Of vision_msgs 4.1.1 and Jazzy's tf2_msgs. A hash covers every type that is nested in its own.
HASHES = {
    "vision_msgs/msg/Detection2DArray": "214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968",
    "vision_msgs/msg/Detection3DArray": "793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018",
    "tf2_msgs/msg/TFMessage": "e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087",
}


@pytest.mark.parametrize("type_name", HASHES)
def test_type_hash(type_name):
    package, _, path = type_name.partition("/")
    description = json.loads(Path(get_package_share_directory(package), f"{path}.json").read_text())
    hashes = {entry["type_name"]: entry["hash_string"] for entry in description["type_hashes"]}
    assert hashes[type_name] == f"RIHS01_{HASHES[type_name]}"
