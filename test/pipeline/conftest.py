import pytest
from staging import PICTURES, WIDTH

from mitd_ros import Library


@pytest.fixture(scope="package")
def shelf(tmp_path_factory):
    """Do not change it."""
    library = Library(tmp_path_factory.mktemp("shelf"))
    for name, image in PICTURES.items():
        library.enroll(name, [image], width=WIDTH)
    return library
