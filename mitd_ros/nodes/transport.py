"""The Fast DDS profile for our own publishers of images."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

# Jazzy reads the first, later distributions the second.
_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_OWN_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")  # read from the current folder
_TRANSPORTS = "FASTDDS_BUILTIN_TRANSPORTS"  # which Fast DDS ignores under a profile that has transports of its own
_ROOM = 4 * 64 << 20  # a few segments of the profile's size; a container has 64 MB in all unless told otherwise


def transport_environment(profile: Path, environment: Mapping[str, str] = os.environ) -> dict[str, str]:
    """The variables that select `profile`; none if the user chose a profile or transports, or /dev/shm is small."""
    has_own = any(map(environment.get, (*_VARIABLES, _TRANSPORTS))) or any(Path(name).exists() for name in _OWN_FILES)
    if has_own or not Path("/dev/shm").is_dir() or shutil.disk_usage("/dev/shm").free < _ROOM:
        return {}
    return dict.fromkeys(_VARIABLES, str(profile))
