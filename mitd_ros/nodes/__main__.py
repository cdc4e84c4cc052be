"""`python -m mitd_ros.nodes NODE --ros-args ...` runs a node where there is no `ros2 run`."""

import sys

from mitd_ros.nodes.run import NODES, run

if len(sys.argv) < 2 or sys.argv[1] not in NODES:
    sys.exit(f"usage: python -m mitd_ros.nodes {'|'.join(NODES)} [--ros-args ...]")
run(sys.argv.pop(1))
