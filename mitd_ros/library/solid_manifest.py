"""What a manifest says of a solid: the counts of its mesh, or the camera and the poses of its views."""

from typing import Any, NamedTuple

from mitd_ros import limits
from mitd_ros.enrollment.solids.meshes.mesh import Mesh
from mitd_ros.enrollment.solids.photos.reconstruction import Reconstruction, is_rigid
from mitd_ros.library.fields import field, numbers
from mitd_ros.vision.geometry.camera import Camera

_CAMERA_ORIGINS = ("given", "estimated")
_POSE_ORIGINS = ("given", "recovered")


class MeshEntry(NamedTuple):
    vertices: int
    triangles: int
    textures: int
    two_sided: bool


class PhotosEntry(NamedTuple):
    reconstruction: Reconstruction
    """Without its depth maps."""
    has_depth: list[bool]


Entry = MeshEntry | PhotosEntry


def dump(solid: Mesh | Reconstruction | None) -> dict[str, Any]:
    if solid is None:
        return {}
    if isinstance(solid, Mesh):
        entry = MeshEntry(len(solid.points), len(solid.triangles), len(solid.textures), solid.is_two_sided)
        return {"mesh": entry._asdict()}
    camera = solid.camera
    return {
        "reconstruction": {
            "camera": {"k": camera.k.tolist(), "distortion": camera.distortion.tolist(), "model": camera.model},
            "camera_origin": "given" if solid.is_calibrated else "estimated",
            "pose_origin": "given" if solid.is_posed else "recovered",
            "measured_view": solid.measured_view,
            "working_shape": list(solid.working_shape),
            "depth_step": solid.depth_step,
            "views": [
                {"pose": None if pose is None else pose.tolist(), "has_depth": depth is not None}
                for pose, depth in zip(solid.poses, solid.depths, strict=True)
            ],
        }
    }


def load(content: dict[str, Any], views: int) -> Entry | None:
    if "mesh" in content:
        return _mesh(content["mesh"])
    return _photos(content["reconstruction"], views) if "reconstruction" in content else None


def _mesh(content: Any) -> MeshEntry:
    vertices, triangles, textures = (field(content, key, int) for key in ("vertices", "triangles", "textures"))
    if min(vertices, triangles) < 1 or textures < 0:
        raise ValueError("its mesh is empty")
    limits.check_mesh_size("its mesh", vertices=vertices, triangles=triangles, textures=textures)
    return MeshEntry(vertices, triangles, textures, field(content, "two_sided", bool))


def _photos(content: Any, count: int) -> PhotosEntry:
    views, camera = field(content, "views", list), field(content, "camera", dict)
    has_depth = [field(view, "has_depth", bool) for view in views]
    poses = [None if field(view, "pose", list, type(None)) is None else numbers(view, "pose", (4, 4)) for view in views]
    is_posed = _is_given(content, "pose_origin", _POSE_ORIGINS)
    if len(views) != count or not any(has_depth):
        raise ValueError("its reconstruction does not match its views")
    for pose, is_used in zip(poses, has_depth, strict=True):
        if (is_used or is_posed) if pose is None else not is_rigid(pose):
            raise ValueError("a view's pose is missing or not rigid")
    if ((shape := numbers(content, "working_shape", (2,))) % 1).any():
        raise ValueError("'working_shape' must be whole numbers")
    rows, columns = map(int, shape)
    limits.check_pixels(columns, rows, "a working copy")
    step, measured = float(numbers(content, "depth_step", ())), field(content, "measured_view", int, type(None))
    if step <= 0 or measured not in (None, *range(count)):
        raise ValueError("its reconstruction's scale is malformed")
    distortion = numbers(camera, "distortion", (len(field(camera, "distortion", list)),))
    reconstruction = Reconstruction(
        camera=Camera(numbers(camera, "k", (3, 3)), distortion, field(camera, "model", str)),
        is_calibrated=_is_given(content, "camera_origin", _CAMERA_ORIGINS),
        is_posed=is_posed,
        measured_view=measured,
        working_shape=(rows, columns),
        poses=tuple(poses),
        depths=(),
        depth_step=step,
    )
    return PhotosEntry(reconstruction, has_depth)


def _is_given(content: Any, key: str, origins: tuple[str, str]) -> bool:
    if field(content, key, str) not in origins:
        raise ValueError(f"{key!r} must be {' or '.join(origins)}")
    return content[key] == "given"
