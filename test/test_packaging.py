"""Whatever the product imports is declared, to pip and to rosdep, and the lists of requirements agree."""

import ast
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).parents[1]
PIP = {"PIL": "pillow", "bs4": "beautifulsoup4", "cv2": "opencv-contrib-python-headless", "ruamel": "ruamel.yaml"}
ROSDEP = {"beautifulsoup4": "bs4", "pillow": "pil", "opencv-contrib-python-headless": "opencv", "llvmlite": "numba"}
DECLARED = dict(re.findall(r'^ +"([\w.-]+)(>=[^"]+)"', (ROOT / "setup.py").read_text(), re.M))
KEYS = {entry.text for entry in ElementTree.parse(ROOT / "package.xml").iter("exec_depend")}


def imported(files):
    modules = set()
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_bytes()))):
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            modules.add(node.module)
    packages = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"mitd_ros"}
    return {PIP.get(package, package) for package in packages}


def requirements(name):
    return dict(re.findall(r"^(\w[\w.-]*)(.*)", (ROOT / "tools" / name).read_text(), re.M))


def test_setup_declares_just_what_the_core_imports_each_with_a_lower_bound():
    core = [file for file in ROOT.glob("mitd_ros/**/*.py") if "nodes" not in file.relative_to(ROOT).parts]
    assert imported(core) == set(DECLARED)


def test_the_manifest_declares_what_the_nodes_and_launch_files_import():
    keys = {key.replace("tf2_ros_py", "tf2_ros") for key in KEYS}
    assert imported([*ROOT.glob("mitd_ros/nodes/**/*.py"), *ROOT.glob("launch/*.py")]) - set(DECLARED) <= keys


def test_a_robot_gets_each_requirement_from_apt_or_from_pip_within_its_bounds():
    from_pip, from_apt = requirements("requirements-robot.txt"), requirements("requirements-noble.txt")
    assert from_pip.items() <= DECLARED.items()
    assert set(DECLARED) - {"llvmlite"} <= {*from_pip, *from_apt}  # which comes with Numba
    assert {key[8:-4] for key in KEYS if key.endswith("-pip")} <= set(from_pip)
    # rosdep has no key for some of what pip brings.
    assert {f"python3-{ROSDEP.get(name, name)}" for name in set(DECLARED) - set(from_pip)} <= KEYS


def test_make_installs_within_the_same_bounds():
    shared = {name: bounds for name, bounds in requirements("requirements.txt").items() if name in DECLARED}
    assert shared and shared.items() <= DECLARED.items()
