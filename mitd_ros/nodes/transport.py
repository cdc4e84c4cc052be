"""The Fast DDS profile for our own publishers of images."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

# Jazzy reads the first, later distributions the second.
_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_ROOM = 4 * 64 << 20  # a few segments of the profile's size; a container has 64 MB in all unless told otherwise


def transport_environment(profile: Path, environment: Mapping[str, str] = os.environ) -> dict[str, str]:
    """The variables that select `profile`; none where the user has a profile, or shared memory has no room."""
    has_own = any(environment.get(name) for name in _VARIABLES) or Path("DEFAULT_FASTRTPS_PROFILES.xml").exists()
    if has_own or not Path("/dev/shm").is_dir() or shutil.disk_usage("/dev/shm").free < _ROOM:
        return {}
    return dict.fromkeys(_VARIABLES, str(profile))
