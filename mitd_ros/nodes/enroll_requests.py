"""An `enroll` request as the call of the library that it asks for."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mitd_interfaces.msg import View
from mitd_ros.enrollment.report import EnrollmentReport
from mitd_ros.errors import MitdError
from mitd_ros.library.library import Library
from mitd_ros.media.calibration import camera_from_message
from mitd_ros.nodes.interfaces import ViewImages, view_image, view_region
from mitd_ros.nodes.poses import pose_matrix
from mitd_ros.vision.geometry.homography import rectify, region_corners


class _Route(NamedTuple):
    enroll: Callable[..., EnrollmentReport]
    required: tuple[str, ...]
    optional: tuple[str, ...]


def enroll(library: Library, request: Any, *, off_centre: bool) -> EnrollmentReport:
    """Raises `MitdError` for a request that is incomplete, or has a field that its route would ignore."""
    given = _given_fields(request)
    sources = [source for source in _ROUTES if source in given]
    if len(sources) != 1:
        found = " and ".join(sources) or "none"
        raise MitdError(f"fill exactly one of {', '.join(_ROUTES)}; this request has {found}")
    (source,) = sources
    route = _ROUTES[source]
    if missing := [field for field in route.required if field not in given]:
        raise MitdError(f"a {source} needs {' and '.join(missing)}, in metres")
    if stray := [field for field in given if field not in (source, *route.required, *route.optional)]:
        raise MitdError(f"{' and '.join(stray)} cannot be given with {source}")
    if request.add:
        library.check_enrolled(request.name)
    options = {"off_centre": off_centre} if "camera_info" in given else {}
    return route.enroll(library, request, **options)


def _given_fields(request: Any) -> list[str]:
    info = request.camera_info
    nested = {
        "camera_info": info.width or info.height or any(info.k) or any(info.p),
        "carton": _filled(request.carton),
        "can": _filled(request.can),
    }
    fields = [field for field in request.get_fields_and_field_types() if field not in ("name", "replace")]
    return [field for field in fields if nested.get(field, getattr(request, field))]


def _filled(message: Any) -> dict[str, View]:
    """The views of a carton or a can that are not empty."""
    views = {name: getattr(message, name) for name in message.get_fields_and_field_types()}
    return {name: view for name, view in views.items() if view.image.data or view.compressed.data or view.region}


def _prints(message: Any, owner: str) -> dict[str, np.ndarray]:
    """Those views as pictures, each cut to its region."""
    prints = {}
    for name, view in _filled(message).items():
        what = f"the {owner}'s {name}"
        image, region = view_image(view, what), view_region(view, what)
        if region is not None:
            image = rectify(image, region_corners(region, image.shape, f"the region of {what}"))[0]
        prints[name] = image
    return prints


def _from_views(library: Library, request: Any, *, off_centre: bool = False) -> EnrollmentReport:
    camera = None
    if "camera_info" in _given_fields(request):
        camera = camera_from_message(request.camera_info, rectified=request.rectified, off_centre=off_centre)
    elif request.poses or request.rectified:
        raise MitdError(f"with {'poses' if request.poses else 'rectified'}, give the camera_info of the views")
    if request.solid and request.flat:
        raise MitdError("set solid or flat, not both")
    if len(request.poses) not in (0, len(request.views)):
        raise MitdError(f"{len(request.views)} views need as many poses, not {len(request.poses)}")
    return library.enroll(
        request.name,
        ViewImages(request.views),
        regions=[view_region(view, f"view {index}") for index, view in enumerate(request.views)],
        camera=camera,
        poses=[pose_matrix(pose, f"pose {index}") for index, pose in enumerate(request.poses)] or None,
        width=request.width or None,
        height=request.height or None,
        replace=request.replace,
        add=request.add,
        solid=request.solid if request.solid or request.flat else None,
    )


def _from_mesh(library: Library, request: Any) -> EnrollmentReport:
    files: dict[str, bytes] = {}
    for file in request.mesh:
        if not file.name or file.name in files:
            raise MitdError(f"each file of the mesh needs a name of its own, such as tea.obj, not {file.name!r}")
        if not file.data:
            raise MitdError(f"the mesh file {file.name!r} has no data; send its bytes, since a name is not a path")
        files[file.name] = file.data.tobytes()
    return library.enroll_mesh(request.name, files, scale=request.scale or None, replace=request.replace)


def _from_carton(library: Library, request: Any) -> EnrollmentReport:
    sizes = {"width": request.width, "height": request.height, "depth": request.depth}
    return library.enroll_carton(request.name, _prints(request.carton, "carton"), **sizes, replace=request.replace)


def _from_can(library: Library, request: Any) -> EnrollmentReport:
    prints = _prints(request.can, "can")
    if "label" not in prints:
        raise MitdError("a can needs its label")
    return library.enroll_can(
        request.name,
        prints["label"],
        diameter=request.diameter,
        height=request.height,
        top=prints.get("top"),
        bottom=prints.get("bottom"),
        replace=request.replace,
    )


_ROUTES = {
    "views": _Route(_from_views, (), ("width", "height", "add", "camera_info", "rectified", "poses", "solid", "flat")),
    "mesh": _Route(_from_mesh, (), ("scale",)),
    "carton": _Route(_from_carton, ("width", "height", "depth"), ()),
    "can": _Route(_from_can, ("diameter", "height"), ()),
}
