"""`python -m mitd_ros` is the `mitd` command."""

import sys

from mitd_ros.cli.main import main

sys.exit(main())
