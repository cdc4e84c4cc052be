"""Which way a mesh's surface faces."""

from dataclasses import replace

import numpy as np

from mitd_ros.enrollment.solids.meshes.mesh import Mesh

_MOST_CLASHES = 0.02  # of the edges; scans have a few that two triangles run along the same way
_HOLLOW = -0.02  # signed volume, in volumes of the bounding box, below which a mesh is inside out
_AXES = np.vstack([np.eye(3), -np.eye(3)])
_SQUARELY = np.cos(np.radians(45))
_LEAST_SHARE = 0.1  # of the bounding box's side, that must face a way for the mesh to have that side


def facing_outward(mesh: Mesh) -> Mesh:
    """Turned right side out if need be, or two-sided if its triangles do not agree on an outside."""
    if mesh.is_two_sided or _clashes(mesh) > _MOST_CLASHES:
        return replace(mesh, is_two_sided=True)
    a, b, c = (mesh.points - mesh.bounds.mean(0))[mesh.triangles.T]
    volume, size = (a * np.cross(b, c)).sum() / 6, np.ptp(mesh.bounds, axis=0)
    if volume < _HOLLOW * size.prod() and size.all():
        return replace(mesh, triangles=mesh.triangles[:, ::-1].copy())
    return mesh


def facing_directions(mesh: Mesh) -> np.ndarray:
    """(n, 3): those of the six axis directions to which the mesh turns a side."""
    a, b, c = mesh.points.astype(float)[mesh.triangles.T]
    normals, (x, y, z) = np.cross(b - a, c - a) / 2, np.ptp(mesh.bounds, axis=0)
    shown = np.abs(normals @ _AXES.T) if mesh.is_two_sided else normals @ _AXES.T
    areas = (shown * (shown > _SQUARELY * np.linalg.norm(normals, axis=1)[:, None])).sum(0)
    return _AXES[areas > _LEAST_SHARE * np.tile([y * z, x * z, x * y], 2)]


def _clashes(mesh: Mesh) -> float:
    """Vertices count by their place, since files repeat them along the seams of textures."""
    places = np.ascontiguousarray(mesh.points).view(f"V{3 * mesh.points.itemsize}").ravel()
    corners = np.unique(places, return_inverse=True)[1][mesh.triangles]
    edges = np.sort((corners * len(places) + np.roll(corners, 1, axis=1)).ravel())
    return float((edges[1:] == edges[:-1]).mean())
