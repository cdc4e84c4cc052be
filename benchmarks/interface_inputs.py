"""Pictures, recordings, meshes and libraries of one size, each made when it is first needed."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from pathlib import Path

import cv2
import numpy as np
import packs
import suites
from artwork import artwork

from mitd_ros import Camera, Library
from mitd_ros.enrollment.solids.meshes.packages import can_mesh
from mitd_ros.media import scenes
from mitd_ros.media.bag_writer import write_camera_bag
from mitd_ros.media.files import write_image
from mitd_ros.media.frame import DEFAULT_RATE, Frame
from mitd_ros.media.solid_scenes import turned_pose
from mitd_ros.media.videos import VideoWriter

NAME, PICTURE, WIDTH = scenes.demo_target()


@dataclass
class Inputs:
    folder: Path
    megapixels: float
    """Of a single picture."""
    shape: tuple[int, int]
    """Of a recording's frames, and of views all round."""
    frames: int
    targets: int
    views: int
    subdivisions: int
    """Each gives the mesh four times the triangles."""

    @property
    def resolution(self) -> str:
        return f"{self.shape[1]}x{self.shape[0]}"

    @property
    def k(self) -> np.ndarray:
        focal, (rows, columns) = scenes.FOCAL * self.shape[0] / scenes.SHAPE[0], self.shape
        return np.array([[focal, 0, (columns - 1) / 2], [0, focal, (rows - 1) / 2], [0, 0, 1]])

    @property
    def camera(self) -> Camera:
        return Camera(self.k)

    def save(self, name: str, image: np.ndarray) -> Path:
        path = self.folder / f"{name}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_image(path, image)
        return path

    def save_all(self, name: str, images: Iterable[np.ndarray]) -> Path:
        for number, image in enumerate(images):
            self.save(f"{name}/{number}", image)
        return self.folder / name

    def enlarged(self, image: np.ndarray, share: float = 1) -> np.ndarray:
        """To that share of the megapixels, if it has fewer."""
        scale = max(1e6 * share * self.megapixels / (image.shape[0] * image.shape[1]), 1) ** 0.5
        return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)

    @cached_property
    def scene(self) -> np.ndarray:
        return self.enlarged(next(suites.clip(NAME, PICTURE, 1)).image)

    @cached_property
    def scene_file(self) -> Path:
        return self.save("scene", self.scene)

    @cached_property
    def clip(self) -> list[suites.Sample]:
        return list(suites.clip(NAME, PICTURE, self.frames, self.shape))

    @cached_property
    def video(self) -> Path:
        with VideoWriter(path := self.folder / "clip.mp4", DEFAULT_RATE) as video:
            for sample in self.clip:
                video.write(sample.image)
        return path

    @cached_property
    def bag(self) -> Path:
        frames = (Frame(sample.image, index / DEFAULT_RATE, "") for index, sample in enumerate(self.clip))
        write_camera_bag(path := self.folder / "drive", frames, self.k, compressed=True)
        return path

    @cached_property
    def products(self) -> list[np.ndarray]:
        return [artwork(seed) for seed in range(self.targets - 1)]

    @cached_property
    def library(self) -> Library:
        """The target of the scene and the recordings, among the products."""
        library = Library(self.folder / "library")
        library.enroll(NAME, [PICTURE], width=WIDTH)
        for number, product in enumerate(self.products):
            library.enroll(str(number), [product])
        return library

    def views_all_round(self) -> tuple[list[np.ndarray], packs.Box]:
        """Of the carton, 15 degrees apart, and its box in the first."""
        poses = [turned_pose(15 * number, tip=min(5 * number, 20 + number / 2)) for number in range(self.views)]
        wall, rng = scenes.backdrop("gravel", self.shape), np.random.default_rng(0)
        images, boxes = zip(*packs.drawn(packs.meshes()["carton"], poses, self.k, repeat(wall)), strict=True)
        return [scenes.expose(image, rng, light=0.03) for image in images], boxes[0]

    def mesh_file(self) -> tuple[Path, int]:
        """The can as an OBJ, and its number of triangles."""
        import trimesh
        from PIL import Image

        can = can_mesh(packs.can_label(), **packs.CAN)
        texture = Image.fromarray(self.enlarged(can.textures[0], 1 / 4)[..., ::-1])
        visual = trimesh.visual.TextureVisuals(uv=can.uv * (1, -1) + (0, 1), image=texture)
        mesh = trimesh.Trimesh(can.points, can.triangles, visual=visual, process=False)
        for _ in range(self.subdivisions):
            mesh = mesh.subdivide()
        mesh.export(path := self.folder / "can.obj")
        return path, len(mesh.faces)
