"""Each feature as a Python call and as commands. Both can be repeated, and do the same work each time."""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import packs
import suites
from artwork import artwork
from interface_inputs import NAME, PICTURE, WIDTH, Inputs

from mitd_ros import Detector, Library, TemplateClassifier, Tracker
from mitd_ros.media.solid_scenes import carton_faces
from mitd_ros.media.sources import open_source

NEW = "NEW"
"""In a command, an empty folder for a library."""


class Case(NamedTuple):
    input: str
    python: Callable[[], object] | None
    commands: Sequence[Sequence[object]] = ()
    is_cold: bool = False
    """Whether the commands start without compiled code."""


def _pixels(image: np.ndarray) -> str:
    return f"{image.shape[0] * image.shape[1] / 1e6:.2g} MP"


def _options(**values: object) -> list[str]:
    return [f"--{name}={value}" for name, value in values.items()]


def _numbers(box: Sequence[int]) -> str:
    return ",".join(map(str, box))


def _filling(inputs: Inputs, label: str, fill: Callable[[Library], object], *words: object) -> Case:
    """What adds to a library, each time to a new one."""

    def python() -> None:
        fill(Library(tempfile.mkdtemp(dir=inputs.folder)))

    return Case(label, python, [[*words, "--library", NEW]])


def _using(inputs: Inputs, label: str, python: Callable[[], object] | None, *words: object) -> Case:
    label = ", ".join(filter(None, (label, f"{inputs.targets} targets")))
    return Case(label, python, [[*words, "--library", inputs.library.folder]])


def flat(inputs: Inputs) -> Case:
    photo = inputs.enlarged(PICTURE)
    enrol = partial(Library.enroll, name=NAME, views=[photo], width=WIDTH)
    return _filling(inputs, _pixels(photo), enrol, "enroll", NAME, inputs.save("front", photo), f"--width={WIDTH}")


def unmarked(inputs: Inputs) -> Case:
    rng, kinds = np.random.default_rng(0), [suites.Kind((340, 340), (0, 0))] + [suites.Kind((260, 380), (10, 35))] * 5
    photos = [
        inputs.enlarged(suites.render(NAME, PICTURE, suites.clutter(rng), one, rng).image, 1 / 4) for one in kinds
    ]
    enrol, folder = partial(Library.enroll, name=NAME, views=photos), inputs.save_all("unmarked", photos)
    return _filling(inputs, f"6 photos of {_pixels(photos[0])}", enrol, "enroll", NAME, folder)


def each(inputs: Inputs) -> Case:
    pictures = [PICTURE, *inputs.products]

    def enrol(library: Library) -> None:
        for number, picture in enumerate(pictures):
            library.enroll(str(number), [picture])

    return _filling(inputs, f"{len(pictures)} pictures", enrol, "enroll", "--each", inputs.save_all("each", pictures))


def carton(inputs: Inputs) -> Case:
    faces = {side: inputs.enlarged(face, 1 / 4) for side, face in carton_faces().items()}
    enrol = partial(Library.enroll_carton, name="carton", faces=faces, **packs.CARTON)
    words = [f"--face={side}={inputs.save(f'faces/{side}', face)}" for side, face in faces.items()]
    label = f"6 faces of {_pixels(faces['front'])}"
    return _filling(inputs, label, enrol, "enroll", "carton", *words, *_options(**packs.CARTON))


def can(inputs: Inputs) -> Case:
    label = inputs.enlarged(packs.can_label())
    enrol, file = partial(Library.enroll_can, name="can", label=label, **packs.CAN), inputs.save("label", label)
    return _filling(inputs, _pixels(label), enrol, "enroll", "can", file, *_options(**packs.CAN))


def mesh(inputs: Inputs) -> Case:
    file, triangles = inputs.mesh_file()
    enrol = partial(Library.enroll_mesh, name="can", mesh=file)
    return _filling(inputs, f"OBJ of {triangles} triangles", enrol, "enroll", "can", file)


def all_round(inputs: Inputs) -> Case:
    (views, box), height = inputs.views_all_round(), packs.CARTON["height"]
    regions = [box, *[None] * (len(views) - 1)]
    enrol = partial(Library.enroll, name="carton", views=views, regions=regions, height=height, solid=True)
    words = inputs.save_all("round", views), "--solid", *_options(region=_numbers(box), height=height)
    return _filling(inputs, f"{len(views)} views of {inputs.resolution}", enrol, "enroll", "carton", *words)


def detect(inputs: Inputs) -> Case:
    search = partial(Detector(inputs.library).detect, inputs.scene)
    return _using(inputs, _pixels(inputs.scene), search, "detect", inputs.scene_file)


def explain(inputs: Inputs) -> Case:
    ask = partial(Detector(inputs.library).explain, NAME, inputs.scene)
    return _using(inputs, _pixels(inputs.scene), ask, "explain", NAME, inputs.scene_file, "--overwrite")


def _following(inputs: Inputs, source: Path, *words: object, box: packs.Box | None = None) -> Case:
    tracker = Tracker(inputs.library)

    def follow() -> None:
        tracker.reset()
        for number, frame in enumerate(open_source(source, colour=bool(box))):
            if box and not number:
                tracker.lock_box(frame.image, box)
            tracker.update(frame.image, frame.stamp, frame.camera, colour=frame.in_colour)

    return _using(inputs, f"{inputs.frames} frames of {inputs.resolution}", follow, *words, source, "--json")


def video(inputs: Inputs) -> Case:
    return _following(inputs, inputs.video, "detect")


def bag(inputs: Inputs) -> Case:
    return _following(inputs, inputs.bag, "replay")


def lock(inputs: Inputs) -> Case:
    box = cv2.boundingRect(np.int32(inputs.clip[0].corners))
    return _following(inputs, inputs.video, "detect", f"--lock-box={_numbers(box)}", box=box)


def evaluate(inputs: Inputs) -> Case:
    images = [sample.image for sample in inputs.clip[::10]]
    folder, label = inputs.save_all(f"labelled/{NAME}", images).parent, f"{len(images)} frames of {inputs.resolution}"
    return _using(inputs, label, None, "evaluate", folder, "--overwrite")


def listing(inputs: Inputs) -> Case:
    return _using(inputs, "", lambda: Library(inputs.library.folder).targets(), "targets", "list")


def export(inputs: Inputs) -> Case:
    write = partial(inputs.library.export_targets, archive := inputs.folder / "exported.zip", overwrite=True)
    return _using(inputs, "", write, "targets", "export", "--output", archive, "--overwrite")


def importing(inputs: Inputs) -> Case:
    inputs.library.export_targets(archive := inputs.folder / "imported.zip", overwrite=True)
    label = f"{inputs.targets} targets"
    return _filling(inputs, label, lambda library: library.import_targets(archive), "targets", "import", archive)


def classify(inputs: Inputs) -> Case:
    classifier = TemplateClassifier({str(number): product for number, product in enumerate(inputs.products)})
    crop = inputs.enlarged(artwork(0))
    return Case(f"{_pixels(crop)}, {len(inputs.products)} templates", partial(classifier.classify, crop))


def usage(_: Inputs) -> Case:
    return Case("", None, [["--help"]])


def cold_start(inputs: Inputs) -> Case:
    steps = (["enroll", NAME, inputs.save("cold", PICTURE)], ["detect", inputs.scene_file])
    return Case("enroll, then detect", None, [[*words, "--library", NEW] for words in steps], is_cold=True)


FEATURES: dict[str, Callable[[Inputs], Case]] = {
    "flat": flat,
    "unmarked": unmarked,
    "each": each,
    "carton": carton,
    "can": can,
    "mesh": mesh,
    "all-round": all_round,
    "detect": detect,
    "explain": explain,
    "video": video,
    "bag": bag,
    "lock": lock,
    "evaluate": evaluate,
    "list": listing,
    "export": export,
    "import": importing,
    "classify": classify,
    "help": usage,
    "cold": cold_start,
}
SIZELESS = ("help", "cold")
