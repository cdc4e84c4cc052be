"""Short runs of the ROS benchmarks. Their times are not judged."""

import subprocess
import sys

from rig import ROOT


def run(script, *arguments):
    command = [sys.executable, ROOT / "benchmarks" / script, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=900, check=False)


def test_memory_stays_flat_through_enrolments_removals_and_restarts():
    result = run("soak.py", "--minutes", "10", "--frames", "260")
    assert "Memory stayed flat" in result.stdout
    assert result.returncode == 0


def test_the_latency_benchmark_prints_its_tables():
    result = run("ros_latency.py", "--seconds", "1")
    assert result.returncode == 0
    frames = "640x480, following", "640x480, searching", "1920x1080, following", "1920x1080, nothing in view"
    for row in (*frames, "a newcomer of 100 pixels at 1080p", "list_targets", "exit on SIGTERM"):
        assert f"| {row} |" in result.stdout
