"""What is stored of a target: its sources and its report. Everything else is derived from them."""

from dataclasses import dataclass

from mitd_ros.enrollment.report import EnrollmentReport
from mitd_ros.enrollment.solids.meshes.mesh import Mesh
from mitd_ros.enrollment.solids.photos.reconstruction import Reconstruction
from mitd_ros.enrollment.sources import Sources, View


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    views: tuple[View, ...]
    width: float | None
    """In metres, like `height`."""
    height: float | None
    report: EnrollmentReport
    solid: Mesh | Reconstruction | None = None

    @property
    def sources(self) -> Sources:
        return Sources(self.views, self.width, self.height, self.solid)


@dataclass(frozen=True)
class TargetHeader:
    """A target without its pictures."""

    name: str
    views: int
    width: float | None
    height: float | None
    report: EnrollmentReport
    digest: str
    """32 hexadecimal digits that change with the name, the manifest or a picture, and not with a file's dates."""
