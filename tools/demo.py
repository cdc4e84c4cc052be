"""`make demo`: the real nodes on the bundled clip. ROS from wheels has no `ros2 launch`, so this starts them."""

import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from mitd_ros.nodes.sandbox import node_process, private_domain

ROOT = Path(__file__).resolve().parents[1]


def main() -> int:
    with private_domain(ROOT / "config/fastdds.xml"), TemporaryDirectory() as library, ExitStack() as stack:
        nodes = {
            "detector": {"library": library},
            "enroller": {"library": library},
            "player": {"clip": "solid", "loop": True},
            "demo": {"clip": "solid", "output": "demo.png"},
        }
        processes = [stack.enter_context(node_process(name, parameters)) for name, parameters in nodes.items()]
        while all(process.poll() is None for process in processes):
            time.sleep(0.2)
        return 0 if processes[-1].returncode == 0 else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
