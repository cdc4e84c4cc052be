"""`mitd enroll` on pictures, videos and bags."""

import argparse
from collections.abc import Sequence
from typing import Any

from mitd_ros.cli.all_round import MOST_FRAMES, frames_all_round
from mitd_ros.cli.console import counted, share_done, tell
from mitd_ros.cli.guessed_cameras import common_exif_camera, with_guessed_camera
from mitd_ros.cli.labels import warn_of_unused_regions
from mitd_ros.cli.opening import open_as_asked
from mitd_ros.cli.views import Region, as_regions, follow, gather_frames, is_followed, under_one_camera
from mitd_ros.enrollment.report import EnrollmentReport
from mitd_ros.enrollment.solids.photos.photo_set import MIN_VIEWS, NotJoinedError
from mitd_ros.errors import MitdError
from mitd_ros.library.library import Library
from mitd_ros.limits import MAX_VIEWS
from mitd_ros.media.frame import Frame, Source
from mitd_ros.media.pose_files import read_poses
from mitd_ros.vision.geometry.camera import Camera


class ViewEnroller:
    """One run of the command."""

    def __init__(self, library: Library, arguments: argparse.Namespace) -> None:
        self._library, self._arguments = library, arguments
        self._choices = {key: getattr(arguments, key) for key in ("width", "height", "replace", "add")}
        self._sources = [open_as_asked(path, arguments, colour=True) for path in arguments.sources]
        if arguments.add:
            library.check_enrolled(arguments.name)
        self._request = library.check(arguments.name, **self._choices)
        self._kept = self._request.kept_views
        self._extends_solid = bool(self._kept) and library.info(arguments.name).is_solid

    def enroll(self) -> EnrollmentReport:
        arguments, regions = self._arguments, as_regions(self._arguments.region)
        if is_followed(self._sources, regions, arguments.frame):
            return self._from_recording(self._sources[0], regions[0])
        if self._extends_solid and len(self._sources) == 1 and self._sources[0].is_sequence and not arguments.frame:
            return self._from_recording(self._sources[0], None)
        frames, regions = gather_frames(self._sources, regions, arguments.frame)
        self._check_lenses(frames)
        pictures = [path for source in self._sources if not source.is_sequence for path in source.files]
        warn_of_unused_regions(pictures[len(arguments.region) :], arguments.name)
        poses = arguments.poses and read_poses(arguments.poses, len(frames))
        if not poses:
            frames, regions = under_one_camera(frames, regions)
        camera = frames[0].camera
        if camera is None and not poses and len(frames) >= MIN_VIEWS:
            return with_guessed_camera(
                lambda guess: self._enroll(frames, regions, camera=guess, solid=arguments.solid), self._exif_camera()
            )
        return self._enroll(frames, regions, camera=camera, poses=poses, solid=arguments.solid)

    def _from_recording(self, source: Source, region: Region) -> EnrollmentReport:
        """With a size it may go all round. If it does not, the marked face is followed."""
        arguments = self._arguments
        if arguments.poses:
            raise MitdError("say with --frame which frame of the video or bag each of the poses belongs to")
        self._check_lenses([next(iter(source))])
        must_join = bool(arguments.solid or self._extends_solid)
        if must_join or (arguments.solid is None and (arguments.width or arguments.height) and not self._kept):
            frames = frames_all_round(source, min(MOST_FRAMES, MAX_VIEWS - self._kept))
            tell(f"joining {counted(len(frames), 'frame')} of {source.path}")
            regions = [region, *[None] * (len(frames) - 1)]
            try:
                return self._enroll(frames, regions, camera=frames[0].camera, solid=True)
            except NotJoinedError as error:
                if must_join:
                    raise
                tell(f"warning: it is not enrolled as a solid: {error}")
        views, regions = follow(source, region)
        return self._library.enroll(arguments.name, views, regions=regions, solid=arguments.solid, **self._choices)

    def _check_lenses(self, frames: Sequence[Frame]) -> None:
        for frame in frames:
            self._library.check_lens(self._request, frame.refusal)

    def _enroll(self, frames: Sequence[Frame], regions: Sequence[Region], **options: Any) -> EnrollmentReport:
        name, views = self._arguments.name, [frame.image for frame in frames]
        with share_done("enrolling") as progress:
            return self._library.enroll(name, views, regions=regions, progress=progress, **options, **self._choices)

    def _exif_camera(self) -> Camera | None:
        """If all pictures agree on one. A solid that is extended has its camera already."""
        if self._extends_solid or any(source.is_sequence for source in self._sources):
            return None
        return common_exif_camera(path for source in self._sources for path in source.files)
