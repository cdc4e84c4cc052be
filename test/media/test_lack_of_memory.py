"""A sound picture for which memory runs out is not called damaged."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mitd_ros.media.files import read_image

# The cap is set once all is imported, to what the process has then and some megabytes.
CAPPED = """
import resource, sys
from pathlib import Path
import cv2
from mitd_ros.library import png, target_file
from mitd_ros.media.encodings import decode_compressed
from mitd_ros.media.files import read_image

def in_a_target(path):
    with target_file.explaining_damage():
        png.decode(path.read_bytes(), "view_0.png")

cv2.setNumThreads(0)
for room in (8, 60):
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (room << 20), resource.getrlimit(resource.RLIMIT_AS)[1]))
    for path in map(Path, sys.argv[1:]):
        for read in (read_image, lambda path: decode_compressed(path.read_bytes(), "", colour=True), in_a_target):
            try:
                if read is not in_a_target or path.suffix == ".png":
                    read(path)
            except Exception as error:
                print(room, path.name, error)
"""


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs Linux")
def test_the_lack_of_memory_is_named(tmp_path):
    picture = Image.fromarray(np.full((3000, 4000, 3), (10, 120, 240), np.uint8))
    options = {"a.png": {"compress_level": 1}, "b.jpg": {"progressive": True}, "c.webp": {"method": 0}}
    for name, chosen in options.items():
        picture.save(tmp_path / name, **chosen)
    assert read_image(tmp_path / "b.jpg").shape == (3000, 4000, 3)
    command = [sys.executable, "-c", CAPPED, *(str(tmp_path / name) for name in options)]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert sum(line.startswith("8 ") for line in said) == 7
    assert [line for line in said if "not enough memory" not in line] == []
