"""Clips with the true box of one object in each frame, rendered or read from a folder."""

from collections.abc import Iterator
from itertools import repeat, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import packs
from suites import clutter, stranger

from mitd_ros import MitdError
from mitd_ros.enrollment.solids.meshes.mesh import Mesh
from mitd_ros.media.frame import Source
from mitd_ros.media.scenes import DEMO_K, SHAPE, expose, paste, place
from mitd_ros.media.solid_scenes import turned_pose
from mitd_ros.media.sources import open_source
from mitd_ros.media.text_files import read_text
from mitd_ros.media.videos import VIDEO_SUFFIXES
from mitd_ros.vision.geometry.homography import box_corners, overlap

EVENTS = ("turns", "covered", "leaves")
FRAMES = 150
LAYOUT = """\
DIR/NAME/ for each clip, with its pictures or one video, and boxes.txt. That has a line X,Y,W,H in pixels for each
frame, and 0,0,0,0 where the object is away"""
_BOARD = 300  # pixels of its long side


class Shot(NamedTuple):
    image: np.ndarray
    box: packs.Box | None
    """None while the object is away."""
    is_hidden: bool = False
    """Whether so little of it shows that no answer is as good as the right one."""


def _pose(event: str, share: float) -> np.ndarray:
    swing = np.sin(2 * np.pi * share)
    aside = np.interp(share, (0.2, 0.45, 0.55, 0.8), (0, 0.55, 0.55, 0)) if event == "leaves" else 0
    turn = 360 * share if event == "turns" else 25 * swing
    return turned_pose(turn, position=(0.1 * swing + aside, 0.03 * np.sin(4 * np.pi * share), 0.7 - 0.08 * swing))


def rendered(event: str, mesh: Mesh, seed: int) -> Iterator[Shot]:
    """Five seconds in which it makes a full turn, a board passes before it, or it leaves the frame and returns."""
    rng, shares = np.random.default_rng(seed), np.arange(FRAMES) / FRAMES
    board, poses = stranger(rng), (_pose(event, share) for share in shares)
    drawn = packs.drawn(mesh, poses, DEMO_K, repeat(clutter(rng, walls=packs.WALLS)))
    for share, (image, box) in zip(shares, drawn, strict=True):
        is_hidden = box[0] + box[2] == SHAPE[1] and box[2] < box[3] / 3
        if event == "covered":
            across = np.interp(share, (0.15, 0.85), (-_BOARD, SHAPE[1] + _BOARD))
            placed = place(board, size=_BOARD, centre=(across, SHAPE[0] / 2), roll=90)
            image, is_hidden = (
                paste(board, placed.homography, image),
                overlap(box_corners(*box), placed.corners) > 2 / 3,
            )
        yield Shot(expose(image, rng, light=0.02), box if box[2] else None, is_hidden)


def read_folder(folder: Path) -> dict[str, Iterator[Shot]]:
    if not (clips := sorted(filter(Path.is_dir, folder.glob("[!.]*")))):
        raise MitdError(f"{folder} must be laid out as {LAYOUT}")
    return {clip.name: _shots(_read_boxes(clip / "boxes.txt"), _open(clip)) for clip in clips}


def _open(clip: Path) -> Source:
    videos = [path for path in clip.glob("[!.]*") if path.suffix.lower() in VIDEO_SUFFIXES]
    if len(videos) > 1:
        raise MitdError(f"{clip} holds several videos; give each a folder of its own")
    return open_source(videos[0] if videos else clip)


def _read_boxes(path: Path) -> list[packs.Box | None]:
    boxes = []
    for number, line in enumerate(read_text(path).rstrip().splitlines(), 1):
        try:
            x, y, width, height = (round(float(word)) for word in line.replace(",", " ").split())
        except (ValueError, OverflowError):
            raise MitdError(f"{path}, line {number}: expected X,Y,W,H, not {line[:40]!r}") from None
        boxes.append((x, y, width, height) if min(width, height) > 0 else None)
    if len(boxes) < 2 or not boxes[0]:
        raise MitdError(f"{path} needs the box to lock onto in its first line, and a line for each further frame")
    return boxes


def _shots(boxes: list[packs.Box | None], source: Source) -> Iterator[Shot]:
    for number, (box, frame) in enumerate(zip_longest(boxes, source)):
        if frame is None or number == len(boxes):
            frames = number if frame is None else "more"
            raise MitdError("; ".join([f"{source.path} has {len(boxes)} boxes but {frames} frames", *source.problems]))
        yield Shot(frame.image, box)
