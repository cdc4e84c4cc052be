"""Render labelled frames of targets and their look-alikes, for `fit_verifier.py`.

    python tools/make_lookalikes.py OUT [--pictures DIR] [--walls DIR]

Each subfolder of OUT is a set with `targets/NAME/` and `frames/NAME/`. Frames under `other/` show a look-alike that is
not enrolled: other print, other colours, another word or code, a mirror image, or one of two enrolled
ones with their difference hidden. Targets and look-alikes are seen
under the same light, blur, glare, stickers and cover.
"""

import argparse
import string
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from mitd_ros.media import scenes
from mitd_ros.media.files import read_image, write_image
from mitd_ros.media.sources import picture_files
from mitd_ros.vision.geometry.homography import shrink

Random = np.random.Generator
Family = list[np.ndarray]
"""Pictures that look alike. The first is always enrolled."""
_LETTERS = list(string.ascii_uppercase + string.digits)
_FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_COMPLEX, cv2.FONT_HERSHEY_TRIPLEX)


def _colour(rng: Random, low: int = 0, high: int = 256) -> list[int]:
    return rng.integers(low, high, 3).tolist()


def _area(rng: Random, shape: tuple[int, ...], share: float) -> tuple[slice, slice]:
    """A rectangle clear of the edges."""
    width = min(share**0.5 * rng.uniform(0.8, 1.6), 0.8)
    height = min(share / width, 0.8)
    left, top = rng.uniform(0.08, 0.92 - width), rng.uniform(0.08, 0.92 - height)
    return np.s_[
        int(top * shape[0]) : int((top + height) * shape[0]), int(left * shape[1]) : int((left + width) * shape[1])
    ]


def _band(rng: Random, shape: tuple[int, ...], share: float) -> tuple[slice, slice]:
    rows, columns = int(share * shape[0]), int(share * shape[1])
    return (np.s_[:rows, :], np.s_[-rows:, :], np.s_[:, :columns], np.s_[:, -columns:])[rng.integers(4)]


def _write(image: np.ndarray, text: str, font: int, ink: list[int], fill: float = 0.85) -> np.ndarray:
    """In the middle, as large as fits. The letters have fixed places, so that changing one moves no other."""
    rows, columns = image.shape[:2]
    pitch = min(fill * columns / len(text), 0.7 * rows)
    for place, letter in enumerate(text):
        origin = (int(columns / 2 + (place - len(text) / 2) * pitch), int(rows / 2 + 0.5 * pitch))
        cv2.putText(image, letter, origin, font, pitch / 23, ink, max(1, int(pitch / 9)), cv2.LINE_AA)
    return image


def _word(rng: Random, length: int) -> str:
    return "".join(rng.choice(_LETTERS, length))


def reprinted(picture: np.ndarray, others: Sequence[np.ndarray], rng: Random) -> np.ndarray:
    """With another picture in a panel or in a band at its edge."""
    where = (
        _area(rng, picture.shape, rng.uniform(0.1, 0.3))
        if rng.random() < 0.6
        else _band(rng, picture.shape, rng.uniform(0.2, 0.6))
    )
    result = picture.copy()
    result[where] = cv2.resize(others[rng.integers(len(others))], picture.shape[1::-1])[where]
    return result


def recoloured(picture: np.ndarray, rng: Random) -> np.ndarray | None:
    """With other hues all over or in a band, and the same grey; None if there is too little colour to change."""
    planes, angle = cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb).astype(np.float32), rng.uniform(1.0, 2 * np.pi - 1.0)
    where = np.s_[:, :] if rng.random() < 0.5 else _band(rng, picture.shape, rng.uniform(0.3, 0.5))
    chroma = planes[where][..., 1:] - 128
    if np.linalg.norm(chroma, axis=2).mean() < 22:
        return None
    planes[where][..., 1:] = 128 + chroma @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return cv2.cvtColor(planes.clip(0, 255).astype(np.uint8), cv2.COLOR_YCrCb2BGR)


def _marked(picture: np.ndarray, others: Sequence[np.ndarray], rng: Random) -> np.ndarray:
    """Another picture, with a logo or a banner of this one."""
    where = (_area if rng.random() < 0.5 else _band)(rng, picture.shape, rng.uniform(0.1, 0.18))
    result = cv2.resize(others[rng.integers(len(others))], picture.shape[1::-1])
    result[where] = picture[where]
    return result


def _prints(picture: np.ndarray, others: Sequence[np.ndarray], rng: Random) -> Family:
    return [
        picture,
        reprinted(picture, others, rng),
        picture[:, ::-1].copy(),
        reprinted(picture, others, rng),
        _marked(picture, others, rng),
    ]


def _colours(picture: np.ndarray, _: Sequence[np.ndarray], rng: Random) -> Family:
    return [picture, *(other for other in (recoloured(picture, rng) for _ in range(3)) if other is not None)]


def _bands(picture: np.ndarray, _: Sequence[np.ndarray], rng: Random) -> Family:
    """A plain band across it, in a colour for each flavour."""
    height = int(len(picture) * rng.uniform(0.12, 0.35))
    top, first = int(rng.integers(len(picture) // 10, len(picture) * 9 // 10 - height)), rng.integers(180)
    family = [picture.copy() for _ in range(3)]
    for number, member in enumerate(family):
        hsv = ((first + number * rng.integers(40, 65)) % 180, rng.integers(150, 256), rng.integers(120, 256))
        member[top : top + height] = cv2.cvtColor(np.array([[hsv]], np.uint8), cv2.COLOR_HSV2BGR)
    return family


def _labels(picture: np.ndarray, _: Sequence[np.ndarray], rng: Random) -> Family:
    where, font = _area(rng, picture.shape, rng.uniform(0.12, 0.25)), int(rng.choice(_FONTS))
    ground, ink = rng.permutation([_colour(rng, 150), _colour(rng, 0, 90)]).tolist()
    family = [picture.copy() for _ in range(4)]
    for member in family:
        member[where] = ground
        for line in np.array_split(member[where], 2):
            line[:] = _write(line.copy(), _word(rng, rng.integers(4, 8)), font, ink)
    return family


def _signs(_: np.ndarray, __: Sequence[np.ndarray], rng: Random) -> Family:
    word, font = _word(rng, rng.integers(3, 7)), int(rng.choice(_FONTS))
    ground, ink = rng.permutation([_colour(rng, 190), _colour(rng, 0, 80)]).tolist()
    blank, place = np.full((int(rng.uniform(170, 300)), 520, 3), ground, np.uint8), rng.integers(len(word))
    if rng.random() < 0.6:
        cv2.rectangle(blank, (10, 10), (509, len(blank) - 11), ink, 5)
    letters = rng.choice(
        list(string.digits) if rng.random() < 0.6 else list("ABCDEFGHKLMNPRSTUVWXYZ"), 4, replace=False
    )
    return [_write(blank.copy(), word[:place] + letter + word[place + 1 :], font, ink) for letter in letters]


def _boards(_: np.ndarray, __: Sequence[np.ndarray], rng: Random) -> Family:
    """A banner and small print that all share, and a number; also none, and the mirror image."""
    ground, ink, font = _colour(rng, 200), _colour(rng, 0, 70), int(rng.choice(_FONTS))
    board, head = np.full((320, 480, 3), ground, np.uint8), int(rng.integers(55, 100))
    board[:head] = _write(
        np.full_like(board[:head], _colour(rng, 0, 160)), _word(rng, rng.integers(6, 13)), font, ground
    )
    board[270:] = _write(board[270:].copy(), _word(rng, 22), font, ink)
    cv2.rectangle(board, (0, 0), (479, 319), ink, int(rng.integers(1, 12)))
    family, stem = [board.copy() for _ in range(5)], _word(rng, rng.integers(4))
    for member, digit in zip(family[:4], rng.choice(list(string.digits), 4, replace=False), strict=True):
        member[head + 25 : 245, 20:-20] = _write(member[head + 25 : 245, 20:-20].copy(), stem + digit, font, ink, 0.6)
    return [*family, family[0][:, ::-1].copy()]


def _logos(_: np.ndarray, __: Sequence[np.ndarray], rng: Random) -> Family:
    """A plain object with one word on it."""
    word, font, ink = _word(rng, rng.integers(5, 9)), int(rng.choice(_FONTS)), _colour(rng, 0, 100)
    blank, fill = np.full((400, 600, 3), _colour(rng, 150, 240), np.uint8), rng.uniform(0.25, 0.55)
    words = [word, *(word[:kept] + _word(rng, 3) + word[kept + 3 :] for kept in (0, 1, 2))]
    return [_write(blank.copy(), text, font, ink, fill) for text in words]


def _codes(_: np.ndarray, __: Sequence[np.ndarray], rng: Random) -> Family:
    if rng.random() < 0.5:
        stem = _word(rng, rng.integers(4, 30))
        codes = [cv2.QRCodeEncoder.create().encode(stem + str(number)) for number in range(4)]
    else:
        side = rng.integers(4, 7)
        codes = [
            np.pad(np.pad(255 * rng.integers(0, 2, (side, side), np.uint8), 1), 1, constant_values=255)
            for _ in range(4)
        ]
    return [
        cv2.cvtColor(cv2.resize(code, (400, 400), interpolation=cv2.INTER_NEAREST), cv2.COLOR_GRAY2BGR)
        for code in codes
    ]


KINDS: dict[str, Callable[[np.ndarray, Sequence[np.ndarray], Random], Family]] = {
    "prints": _prints,
    "colours": _colours,
    "labels": _labels,
    "bands": _bands,
    "signs": _signs,
    "boards": _boards,
    "logos": _logos,
    "codes": _codes,
}
_OF_PICTURES = ("prints", "colours", "labels", "bands")


def _with_sticker(picture: np.ndarray, rng: Random) -> np.ndarray:
    result, where = picture.copy(), _area(rng, picture.shape, rng.uniform(0.015, 0.045))
    result[where] = _write(np.full_like(result[where], _colour(rng, 120)), _word(rng, 4), 0, _colour(rng, 0, 60))
    return result


def _with_glare(frame: np.ndarray, corners: np.ndarray, size: float, rng: Random) -> np.ndarray:
    y, x = np.indices(frame.shape[:2], np.float32) - np.float32(rng.dirichlet(np.ones(4)) @ corners)[::-1, None, None]
    across, down = size * rng.uniform(0.04, 0.15, 2)
    glare = rng.uniform(100, 400) * np.exp(-0.5 * ((x / across) ** 2 + ((y + rng.uniform(-1, 1) * x) / down) ** 2))
    return (frame + glare[..., None]).clip(0, 255).astype(np.uint8)


def _with_cover(
    frame: np.ndarray, corners: np.ndarray, size: float, wall: np.ndarray, reach: float, rng: Random
) -> np.ndarray:
    """A finger or a board, which comes from outside."""
    centre, mask = corners.mean(0), np.zeros(frame.shape[:2], np.uint8)
    edge = rng.integers(4)
    entry = corners[edge] + rng.uniform(0.1, 0.9) * (corners[edge - 1] - corners[edge])
    is_finger = rng.random() < 0.5
    width = size * (rng.uniform(0.08, 0.2) if is_finger else 3)
    outward = (entry - centre) / np.linalg.norm(entry - centre)
    tip = entry + reach * rng.uniform(0.2, 1) * (centre - entry) + outward * width / 2
    cv2.line(mask, np.int32(tip).tolist(), np.int32(tip + 3 * size * outward).tolist(), (255,), int(width))
    skin = rng.uniform(0.4, 1.1) * np.array([125, 150, 205]) if rng.random() < 0.6 else _colour(rng)
    shade = cv2.blur(mask, (int(width / 2) + 1,) * 2)[..., None] / 510 + 0.5
    return cv2.copyTo((shade * skin).astype(np.uint8) if is_finger else wall, mask, frame)


def photograph(picture: np.ndarray, walls: Sequence[np.ndarray], rng: Random, *, rich: bool, cover: bool) -> np.ndarray:
    """Only a `rich` print gets stickers, and cover that reaches its middle."""
    size, nuisance = np.exp(rng.uniform(np.log(110), np.log(380))), rng.random()
    picture = _with_sticker(picture, rng) if rich and cover and nuisance < 0.3 else picture
    where = {"tilt": rng.uniform(0, 50), "axis": rng.uniform(0, 360), "roll": rng.uniform(0, 360)}
    placed = scenes.place(picture, size=size, centre=tuple(rng.uniform((240, 200), (400, 280))), **where)
    frame = scenes.paste(picture, placed.homography, walls[rng.integers(len(walls))])
    if cover and nuisance > 0.7:
        frame = _with_cover(frame, placed.corners, size, walls[rng.integers(len(walls))], 1 if rich else 0.3, rng)
    warmth, grey = rng.uniform(-0.25, 0.25), frame.mean(2, keepdims=True, dtype=np.float32)
    light = cv2.resize(rng.uniform(0.5, 1.15, (2, 3)).astype(np.float32), frame.shape[1::-1])[..., None]
    balance = np.exp([-warmth, rng.normal(0, 0.03), warmth], dtype=np.float32)
    lit = (grey + (frame - grey) * rng.uniform(0.6, 1.2)).clip(0) * light * balance / 255
    frame = (255 * lit.clip(0, 1) ** rng.uniform(0.75, 1.3)).astype(np.uint8)
    frame = _with_glare(frame, placed.corners, size, rng) if cover and 0.3 < nuisance < 0.5 else frame
    return scenes.expose(frame, rng, blur=rng.uniform(0.4, 1.3), noise=3)


def with_difference_hidden(family: Family, wall: np.ndarray) -> np.ndarray | None:
    """The first member under a sheet that hides all that tells it from the second; None if little would be left."""
    left, top, width, height = cv2.boundingRect(np.uint8(1) * (family[0] != family[1]).any(2))
    result, margin = family[0].copy(), max(family[0].shape) // 40
    where = np.s_[max(top - margin, 0) :, max(left - margin, 0) : left + width + margin]
    result[where] = cv2.resize(wall, result.shape[1::-1])[where]
    return result if result[where].size < 0.5 * result.size and height else None


def families(kind: str, pictures: Sequence[np.ndarray], count: int, rng: Random) -> Iterator[Family]:
    for number in rng.permutation(max(len(pictures), count * (kind not in _OF_PICTURES)))[:count] % len(pictures):
        others = [other for other in pictures if other is not pictures[number]]
        if len(family := KINDS[kind](pictures[number], others, rng)) > 2:
            yield family


def _read(folder: Path | None, bundled: Sequence[str]) -> list[np.ndarray]:
    images = [scenes.picture(name) for name in bundled] if folder is None else map(read_image, picture_files(folder))
    return [cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image[..., :3] for image in images]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--pictures", type=Path, metavar="DIR", help="flat prints (default: the bundled pictures)")
    parser.add_argument("--walls", type=Path, metavar="DIR", help="backgrounds (default: the bundled pictures)")
    parser.add_argument("--families", type=int, default=30, help="of each kind, at most (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, pictures = (
        np.random.default_rng(arguments.seed),
        _read(arguments.pictures, ("astronaut", "chelsea", "coffee", "rocket")),
    )
    walls = [shrink(wall, *scenes.SHAPE[::-1]) for wall in _read(arguments.walls, ("brick", "grass", "gravel", "text"))]

    def save(path: Path, image: np.ndarray) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_image(path, image)

    for kind in KINDS:
        for number, family in enumerate(families(kind, pictures, arguments.families, rng)):
            folder, enrolled = arguments.out / f"{kind}_{number // 5}", 1 + (number % 3 == 2)
            for shot in range(4 * (enrolled > 1)):
                if (hidden := with_difference_hidden(family, walls[rng.integers(len(walls))])) is not None:
                    frame = photograph(hidden, walls, rng, rich=False, cover=False)
                    save(folder / "frames" / "other" / f"{number}_hidden_{shot}.jpg", frame)
            for member, picture in enumerate(family):
                name = f"{number}_{member}" if member < enrolled else "other"
                if member < enrolled:
                    save(folder / "targets" / name / "0.png", picture)
                for shot in range(8 // enrolled if member < enrolled else 3):
                    # A covered look-alike may hide all that differs, and then no label would be right.
                    frame = photograph(
                        picture,
                        walls,
                        rng,
                        rich=kind in _OF_PICTURES,
                        cover=name != "other" and enrolled == 1,
                    )
                    save(folder / "frames" / name / f"{number}_{member}_{shot}.jpg", frame)


if __name__ == "__main__":
    main()
