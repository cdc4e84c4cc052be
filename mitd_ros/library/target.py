"""What is stored of a target: its sources and its report. Everything else is derived from them."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from mitd_ros.enrollment.report import EnrollmentReport, ViewUse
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


class TargetHeader(NamedTuple):
    """A target without its pictures. A library holds one for each, so it is quick to make and small."""

    name: str
    views: int
    width: float | None
    height: float | None
    digest: str
    """32 hexadecimal digits that change with the name, the manifest or a picture, and not with a file's dates."""
    features: int
    is_solid: bool
    report_text: str

    @staticmethod
    def of(
        name: str, views: int, width: float | None, height: float | None, report: EnrollmentReport, digest: str
    ) -> "TargetHeader":
        fields = vars(report) | {"views": [(use.role, use.detail) for use in report.views]}
        text = json.dumps(list(fields.values()))
        return TargetHeader(name, views, width, height, digest, report.features_kept, report.is_solid, text)

    @property
    def report(self) -> EnrollmentReport:
        name, kept, total, uses, *rest = json.loads(self.report_text)
        rest = [tuple(field) if isinstance(field, list) else field for field in rest]
        return EnrollmentReport(name, kept, total, tuple(ViewUse(*use) for use in uses), *rest)
