"""Solids and frames with their true poses, rendered or read from a folder."""

from collections.abc import Iterator
from itertools import count, repeat
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import packs
from suites import clutter

from mitd_ros import Camera, MitdError
from mitd_ros.enrollment.solids.meshes.files import SUFFIXES
from mitd_ros.enrollment.solids.meshes.mesh import Mesh
from mitd_ros.enrollment.solids.meshes.reading import read_mesh
from mitd_ros.media.files import read_image
from mitd_ros.media.pose_files import read_poses
from mitd_ros.media.scenes import DEMO_K, expose
from mitd_ros.media.solid_scenes import carton_pose, turned_pose
from mitd_ros.media.sources import labelled_pictures, picture_files

LAYOUT = """\
DIR/camera.yaml; DIR/targets/NAME/ with one mesh in metres, or with views and their poses.txt; and DIR/frames/NAME/ or,
to be tracked, DIR/clips/NAME/ with pictures and their poses.txt. Pictures under a NAME that is no target show none"""


class Posed(NamedTuple):
    image: np.ndarray
    pose: np.ndarray | None
    """(4, 4), object to camera; None in a frame without a target."""


class Suite(NamedTuple):
    label: str
    name: str
    frames: list[Posed]
    is_clip: bool


Solids = dict[str, Mesh | list[Posed]]


def _any_pose(rng: np.random.Generator) -> np.ndarray:
    distance = rng.uniform(0.35, 1.2)
    position = (rng.uniform(-0.2, 0.2) * distance, rng.uniform(-0.1, 0.1) * distance, distance)
    pose = turned_pose(rng.uniform(0, 360), tip=rng.uniform(0, 60), position=position)
    pose[:3, :3] = cv2.Rodrigues(np.array([0, 0, rng.uniform(-np.pi, np.pi)]))[0] @ pose[:3, :3]
    return pose


def rendered(meshes: dict[str, Mesh], frames: int) -> Iterator[Suite]:
    """Each from any side at 0.35 to 1.2 m, and in a clip in which it turns once in five seconds."""
    rng = np.random.default_rng(0)
    for name, mesh in meshes.items():
        stills, turn = [_any_pose(rng) for _ in range(frames)], [carton_pose(index) for index in range(frames)]
        walls = (clutter(rng, walls=packs.WALLS) for _ in count())
        kinds = ("any side", stills, walls, 0.3), ("turning", turn, repeat(next(walls)), 0.02)
        for label, poses, behind, light in kinds:
            images = (expose(image, rng, light=light) for image, _ in packs.drawn(mesh, poses, DEMO_K, behind))
            yield Suite(label, name, list(map(Posed, images, poses)), poses is turn)


def target_files(folder: Path) -> dict[str, Path]:
    """Each target's mesh file, or else its folder of views."""
    targets = sorted(filter(Path.is_dir, (folder / "targets").glob("[!.]*")))
    if not (targets and (folder / "camera.yaml").is_file() and _parts(folder)):
        raise MitdError(f"{folder} must be laid out as {LAYOUT}")
    meshes = {one: [path for path in one.glob("[!.]*") if path.suffix.lower() in SUFFIXES] for one in targets}
    if crowded := [one for one, paths in meshes.items() if len(paths) > 1]:
        raise MitdError(f"{crowded[0]} holds several meshes; leave one")
    return {one.name: paths[0] if paths else one for one, paths in meshes.items()}


def read_solid(path: Path) -> Mesh | list[Posed]:
    return _read_posed(picture_files(path)) if path.is_dir() else read_mesh(path)


def read_suites(folder: Path, solids: Solids, camera: Camera) -> list[Suite]:
    suites = []
    for part in _parts(folder):
        for name, files in labelled_pictures(part).items():
            frames = _read_posed(files) if name in solids else [Posed(read_image(file), None) for file in files]
            camera.check(frames[0].image.shape[:2])
            suites.append(Suite(part.name, name, frames, part.name == "clips"))
    return suites


def _parts(folder: Path) -> list[Path]:
    return [part for part in (folder / "frames", folder / "clips") if part.is_dir()]


def _read_posed(files: list[Path]) -> list[Posed]:
    poses = read_poses(files[0].with_name("poses.txt"), len(files))
    return list(map(Posed, map(read_image, files), poses))
