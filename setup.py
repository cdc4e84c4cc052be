"""Packaging, for both pip and colcon. The version and the description come from package.xml."""

from glob import glob
from xml.etree import ElementTree

from setuptools import find_packages, setup

manifest = ElementTree.parse("package.xml")

setup(
    name="mitd_ros",
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    license=manifest.findtext("license"),
    python_requires=">=3.10",
    packages=find_packages(include=["mitd_ros", "mitd_ros.*"]),
    package_data={"mitd_ros.media": ["pictures/*"], "": ["*.npy", "*.json"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/mitd_ros"]),
        ("share/mitd_ros", ["package.xml"]),
        ("share/mitd_ros/launch", glob("launch/*.launch.py")),
        ("share/mitd_ros/config", glob("config/*")),
        # Where `ros2 run` looks. As console scripts, pip would put names like `player` on the PATH.
        ("lib/mitd_ros", glob("libexec/*")),
    ],
    install_requires=[
        "beautifulsoup4>=4.10",
        "llvmlite>=0.38",
        "lz4>=4",
        "numba>=0.55,<0.69",  # vision/simd uses its internals, so each new release has to pass the tests first
        "numpy>=1.21.5",
        "opencv-contrib-python-headless>=4.5.4",
        "pillow>=9",
        "rosbags>=0.11",  # earlier ones call good bags damaged
        "ruamel.yaml>=0.17.16",
        "tqdm>=4.60",
        "trimesh>=4",
        "zstandard>=0.19",
    ],
    extras_require={"test": ["hypothesis", "matplotlib", "pytest"]},
    entry_points={"console_scripts": ["mitd = mitd_ros.cli.main:main"]},
    zip_safe=False,
)
