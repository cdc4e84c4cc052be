"""Libraries that users already have must keep opening."""

import shutil
import zlib
from pathlib import Path

from mitd_ros.library.store import Store

FIXTURE = Path(__file__).parents[1] / "fixtures" / "library_format_1"


def test_the_format_1_library_opens_whole(tmp_path):
    store = Store(shutil.copytree(FIXTURE, tmp_path / "library"))
    assert [store.header(file).name for file in store.scan()] == ["Café 咖啡", "cat"]
    coffee, cat = (store.read(store.file_name(name)) for name in ("Café 咖啡", "cat"))
    assert (coffee.width, coffee.height, cat.width, cat.height) == (0.24, 0.19, None, None)
    assert [(view.shape, view.image.shape) for view in coffee.views] == [
        ((400, 600), (160, 240, 3)),
        ((160, 240), (160, 240)),
    ]
    assert coffee.views[0].region.tolist() == [[60, 10], [540, 10], [540, 390], [60, 390]]
    assert coffee.views[1].region is None
    assert [use.role for use in coffee.report.views] == ["reference", "training"]
    checksums = [[zlib.crc32(view.image) for view in target.views] for target in (coffee, cat)]
    assert checksums == [[1950666175, 481068846], [3241188148]]
