"""From what a user has to a model and its report, as a solid where that can be and as flat faces elsewhere."""

from dataclasses import replace

from mitd_ros.enrollment.outcome import Enrolled, Progress, stage
from mitd_ros.enrollment.portraits import Portrait, portraits
from mitd_ros.enrollment.request import Request
from mitd_ros.enrollment.self_test import self_test
from mitd_ros.enrollment.solids import building
from mitd_ros.enrollment.solids.meshes.mesh import Mesh
from mitd_ros.enrollment.solids.photos.photo_set import NotJoinedError, photo_set
from mitd_ros.enrollment.solids.photos.reconstruction import Reconstruction
from mitd_ros.enrollment.solids.photos.shaping import reconstruct
from mitd_ros.enrollment.solids.portraits import solid_portraits
from mitd_ros.enrollment.sources import Sources
from mitd_ros.enrollment.training import learn
from mitd_ros.enrollment.undistortion import undistorted_views
from mitd_ros.enrollment.views import NewViews, is_marked
from mitd_ros.errors import EnrollmentError
from mitd_ros.recognition.catalogue import LearntObject
from mitd_ros.recognition.warm_up import warm_up_kernels

_SHAPING = 0.85  # of the time that photos take
_SEVERAL = 5  # views, as many as are taken from a video
_LARGEST, _OTHER_UNIT = 5.0, 8.0  # metres, unless a size confirms more; and a factor that proportions do not explain


def from_mesh(name: str, mesh: Mesh, progress: Progress | None = None) -> Enrolled:
    warm_up_kernels()
    return building.enroll_mesh(name, mesh, stage(progress))


def from_views(request: Request, new: NewViews, kept: Sources | None, progress: Progress | None = None) -> Enrolled:
    """`kept` are the sources of the target to which the views are added."""
    photos, remark = photo_set(request, new, kept), ""
    if photos is not None:
        warm_up_kernels()
        try:
            shaped = reconstruct(photos, stage(progress, 0, _SHAPING))
        except NotJoinedError as error:
            if kept and kept.solid:
                raise EnrollmentError(
                    f"with the added views, {request.name!r} is no longer one solid: {error}"
                ) from error
            if new.solid:
                raise
            remark = f". NOT A SOLID: {error}"
        else:
            _check_gain(request.name, kept, shaped.sources)
            enrolled = building.enroll_photos(request.name, shaped, stage(progress, _SHAPING, 1))
            if shaped.is_posed and kept is None:
                _check_unit(request, max(enrolled.report.extent or (0,)))
            return enrolled
    enrolled = _flat(request, new, kept, remark)
    stage(progress)(1.0)
    return enrolled


def model_of(name: str, sources: Sources) -> LearntObject:
    """The model that enrolment made of these sources."""
    warm_up_kernels()
    if sources.solid is None:
        return learn(name, sources.views, sources.width, sources.height).learnt
    return building.build(name, sources).learnt


def portraits_of(name: str, sources: Sources) -> list[Portrait]:
    if sources.solid is None:
        return portraits(sources.views, model_of(name, sources))
    return solid_portraits(sources, building.build(name, sources))


def _check_gain(name: str, kept: Sources | None, extended: Sources) -> None:
    if kept and isinstance(kept.solid, Reconstruction) and isinstance(extended.solid, Reconstruction):
        before, after = (sum(depth is not None for depth in solid.depths) for solid in (kept.solid, extended.solid))
        if after < before:
            raise EnrollmentError(
                f"with the added views only {after} join, where {name!r} has {before} now; carry on from its last view"
            )


def _check_unit(request: Request, longest: float) -> None:
    """Nothing in the pictures tells the unit of given poses."""
    length = request.height or request.width
    if not (1 / _OTHER_UNIT < longest / length < _OTHER_UNIT if length else longest < _LARGEST):
        raise EnrollmentError(
            f"by these poses the object is {longest:.3g} m long; give their translations in metres"
            + (f", and check its size of {length:g} m" if length else ", or its height if it is that large")
        )


def _flat(request: Request, new: NewViews, kept: Sources | None, remark: str) -> Enrolled:
    sources, sizing = _flat_sources(request, new, kept)
    warm_up_kernels()
    result = learn(request.name, sources.views, sources.width, sources.height)
    report = self_test(request.name, result)
    if (
        new.solid is None
        and len(sources.views) >= _SEVERAL
        and (sources.width or sources.height)
        and not is_marked(sources.views[0])
    ):
        remark += ". NOT A SOLID: for views all round, give a box round the object in the first"
    return Enrolled(sources, result.learnt, replace(report, assumed=report.assumed + sizing + remark))


def _flat_sources(request: Request, new: NewViews, kept: Sources | None) -> tuple[Sources, str]:
    """A size belongs to the first new view. A target has one frame, so only its first size gives a pose."""
    views = tuple(undistorted_views(new.images, new.regions, new.camera, request.kept_views))
    if kept is None:
        return Sources(views, request.width, request.height), ""
    if not (request.width or request.height):
        return replace(kept, views=kept.views + views), ""
    if kept.width or kept.height:
        return replace(kept, views=kept.views + views), (
            f". The size given with view {len(kept.views)} is not used, since the reference keeps its own; for a pose "
            "from another side, enrol the object as a carton or all round"
        )
    moved = ". The added views now come first, since only they have a size"
    return Sources(views + kept.views, request.width, request.height), moved
