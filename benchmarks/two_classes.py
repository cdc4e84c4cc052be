"""Views of two classes, each named from one template (Wang et al., table 1).

Without --views, the classes are two bundled pictures, seen from other angles and distances before clutter.

python benchmarks/two_classes.py [--views NAME TEMPLATE VIEW... --views NAME TEMPLATE VIEW...]
"""

from pathlib import Path

import numpy as np
from artwork import artwork
from distances import classifiers, rates, thumbnail, warped
from harness import command, count, plot, print_table, read_pictures, run

from mitd_ros.media import scenes

_SHAPE = (200, 200)


def rendered(name: str, views: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The template, then the views."""
    picture = scenes.picture(name)
    images = [picture]
    for _ in range(views):
        size, tilt, axis, roll, x, y = rng.uniform((140, 0, 0, -40, 80, 80), (220, 45, 180, 40, 120, 120))
        placed = scenes.place(picture, size=size, centre=(x, y), tilt=tilt, axis=axis, roll=roll, shape=_SHAPE)
        wall = artwork(int(rng.integers(10**6)), _SHAPE)
        images.append(scenes.expose(scenes.paste(picture, placed.homography, wall), rng))
    return images


def main() -> None:
    parser = command(__doc__, plots=True)
    views = "a class: its name, then pictures or folders; the first picture is its template"
    parser.add_argument("--views", nargs="+", action="append", default=[], metavar=("NAME", "PICTURE"), help=views)
    parser.add_argument("--rendered", type=count, default=50, help="views a class, without --views (default: 50)")
    parser.add_argument("--sigma", type=count, help="also warp each view five times, by this many pixels")
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    classes = {name: list(read_pictures(map(Path, paths)).values()) for name, *paths in arguments.views}
    classes = classes or {name: rendered(name, arguments.rendered, rng) for name in ("chelsea", "coffee")}
    if len(classes) < 2 or min(map(len, classes.values())) < 2:
        parser.error("give --views for at least two classes, each with a name, a template and another view")
    compared, rows = classifiers({name: thumbnail(images[0]) for name, images in classes.items()}), []
    for name, images in classes.items():
        crops = [thumbnail(image) for image in images[1:]]
        if arguments.sigma:
            crops = [warped(crop, arguments.sigma, rng) for crop in crops * 5]
        rows.append({"Class": name, "Crops": len(crops), **rates(compared, [(name, crop) for crop in crops])})
    print_table(rows)
    plot(arguments.plot, rows, list(compared), "Recognised %")


if __name__ == "__main__":
    run(main)
