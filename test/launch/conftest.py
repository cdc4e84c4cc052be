import pytest

pytest.importorskip("launch_testing", reason="launch_testing is absent; test/nodes runs the same scenarios")
