"""`mitd enroll` on a mesh, a carton or a can."""

import argparse
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mitd_ros.cli.console import share_done
from mitd_ros.enrollment.report import EnrollmentReport
from mitd_ros.enrollment.solids.meshes.files import SUFFIXES
from mitd_ros.errors import MitdError
from mitd_ros.library.library import Library
from mitd_ros.media.files import read_image

_OTHER_MESHES = (".stl", ".gltf", ".fbx", ".dae", ".usdz", ".3mf", ".off", ".step", ".stp")  # to be refused by name
_OF_VIEWS = ("region", "frame", "topic", "camera", "rectified", "poses", "solid", "add", "width", "height")
_OF_SHAPES = ("scale", "face", "depth", "diameter")


class Form(NamedTuple):
    noun: str
    enroll: Callable[[Library, argparse.Namespace], EnrollmentReport]
    sources: int
    required: tuple[str, ...]
    optional: tuple[str, ...]
    example: str


def form_of(arguments: argparse.Namespace) -> Form | None:
    """What the arguments describe, once they are checked against it; None for views."""
    if arguments.scale is not None or any(
        path.suffix.lower() in SUFFIXES + _OTHER_MESHES for path in arguments.sources
    ):
        return _checked(_MESH, arguments)
    if arguments.diameter:
        return _checked(_CAN, arguments)
    return _checked(_CARTON, arguments) if arguments.face or arguments.depth else None


def _checked(form: Form, arguments: argparse.Namespace) -> Form:
    given = [
        key
        for key in _OF_VIEWS + _OF_SHAPES
        if getattr(arguments, key) not in (None, []) and (key != "add" or arguments.add)
    ]
    usage = f"as in `mitd enroll NAME {form.example}`"
    if stray := [key for key in given if key not in form.required + form.optional]:
        raise MitdError(f"--{stray[0]} does not apply to {form.noun}, {usage}")
    if missing := [key for key in form.required if key not in given]:
        raise MitdError(f"{form.noun} needs --{missing[0]}, {usage}")
    if len(arguments.sources) != form.sources:
        raise MitdError(f"{form.noun} takes {'one' if form.sources else 'no'} source, {usage}")
    return form


def _mesh(library: Library, arguments: argparse.Namespace) -> EnrollmentReport:
    with share_done("enrolling") as progress:
        options = {"scale": arguments.scale, "replace": arguments.replace, "progress": progress}
        return library.enroll_mesh(arguments.name, arguments.sources[0], **options)


def _carton(library: Library, arguments: argparse.Namespace) -> EnrollmentReport:
    options = {key: getattr(arguments, key) for key in ("width", "height", "depth", "replace")}
    return library.enroll_carton(arguments.name, _faces(arguments), **options)


def _can(library: Library, arguments: argparse.Namespace) -> EnrollmentReport:
    if stray := [side for side, _ in arguments.face if side not in ("top", "bottom")]:
        raise MitdError(f"a can has no face {stray[0]!r}; besides its label it has a top and a bottom")
    options = {key: getattr(arguments, key) for key in ("diameter", "height", "replace")}
    options.update(_faces(arguments))
    return library.enroll_can(arguments.name, read_image(arguments.sources[0]), **options)


def _faces(arguments: argparse.Namespace) -> dict[str, np.ndarray]:
    sides = [side for side, _ in arguments.face]
    if twice := [side for side in sides if sides.count(side) > 1]:
        raise MitdError(f"the {twice[0]} face is given twice")
    return {side: read_image(path) for side, path in arguments.face}


_MESH = Form("a mesh", _mesh, 1, (), ("scale",), "tea.obj --scale 0.001")
_CAN = Form("a can", _can, 1, ("diameter", "height"), ("face",), "label.png --diameter 7cm --height 11cm")
_CARTON = Form(
    "a carton",
    _carton,
    0,
    ("face", "width", "height", "depth"),
    (),
    "--face front=front.jpg --face top=top.jpg --width 15cm --height 10cm --depth 6cm",
)
