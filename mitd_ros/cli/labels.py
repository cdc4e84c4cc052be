"""The LabelMe files beside pictures, and warnings of those that an enrolment does not use."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mitd_ros.cli.console import tell
from mitd_ros.errors import MitdError
from mitd_ros.media.files import read_image
from mitd_ros.media.labelme import picture_named_in, read_shapes
from mitd_ros.media.marks import mark
from mitd_ros.media.sources import PICTURE_SUFFIXES
from mitd_ros.names import loosely


def labels_in(folder: Path) -> dict[str, Path]:
    """The JSON files, by their stems."""
    return {path.stem: path for path in sorted(folder.iterdir()) if path.suffix.lower() == ".json"}


def warn_of_leftovers(folder: Path) -> None:
    """For `--each`, which goes by the files' names."""
    for label, drawn_on in _leftovers(folder).items():
        cure = f"; it was drawn on {drawn_on}, which takes its region from {Path(drawn_on).stem}.json" * bool(drawn_on)
        tell(f"warning: {label} is not used, since no picture has its name{cure}")


def warn_of_unused_regions(pictures: Sequence[Path], name: str) -> None:
    """For one target, whose regions come from `--region` alone. `pictures` are those that were given none."""
    for folder in dict.fromkeys(picture.parent for picture in pictures):
        with suppress(OSError):  # a picture can be read in a folder that cannot be listed
            labels, leftovers = labels_in(folder), {loosely(on): label for label, on in _leftovers(folder).items()}
            for picture in (picture for picture in pictures if picture.parent == folder):
                label = labels.get(picture.stem) or leftovers.get(loosely(picture.name))
                if label and picture_named_in(label) is not None and (cure := _cure(label, picture, name)):
                    tell(f"warning: only --each reads LabelMe files, so {label} does not mark {picture.name}{cure}")


def _leftovers(folder: Path) -> dict[Path, str]:
    """The LabelMe files that have no picture's name, each with the picture that it was drawn on."""
    stems = {path.stem for path in folder.iterdir() if path.suffix.lower() in PICTURE_SUFFIXES}
    others = (label for stem, label in labels_in(folder).items() if stem not in stems and label.is_file())
    return {label: drawn_on for label in others if (drawn_on := picture_named_in(label)) is not None}


def _cure(label: Path, picture: Path, name: str) -> str:
    """Empty if the file marks nothing in this picture."""
    try:
        image = read_image(picture)
        region = mark(image, read_shapes(label, picture, image.shape, name) or []).region
    except MitdError as error:
        return f"; nor could it be used: {error}"
    if region is None:
        return ""
    numbers = ",".join(f"{round(number, 1):g}" for number in region.ravel().tolist())
    return f", and a size is not that of its region; for the region, give this view --region={numbers}"
