import contextlib
import fcntl
import os
import signal
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest

import mitd_ros
from mitd_ros.cli.console import progress, row

ENVIRONMENT = {"PYTHONPATH": os.pathsep.join([str(Path(mitd_ros.__file__).parents[1]), *sys.path])}


def python(*words, **environment):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, *words], env=os.environ | ENVIRONMENT | environment, **pipes)


@pytest.mark.parametrize("command", [[], ["enroll"], ["detect"], ["targets"], ["replay"], ["demo"]])
def test_help_imports_nothing_heavy(command):
    process = python("-X", "importtime", "-m", "mitd_ros", *command, "--help")
    out, err = process.communicate()
    assert process.returncode == 0
    assert out.startswith("usage: mitd")
    imported = {line.rpartition("|")[2].strip() for line in err.splitlines()}
    assert "argparse" in imported
    assert imported.isdisjoint({"numpy", "cv2", "numba", "PIL", "rosbags", "tqdm", "rclpy"})


def test_no_command_shows_the_help_and_a_wrong_one_the_choices(mitd):
    assert "replay" in mitd().out
    assert mitd_ros.__version__ in mitd("--version").out
    assert mitd("enrol").refused("enroll")


def test_compiling_is_announced_once_and_a_cached_run_is_silent(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from mitd_ros.cli.console import announce_compiling\n"
        "announce_compiling()\n"
        "import numba\n"
        "@numba.njit(cache=True)\n"
        "def twice(x): return 2 * x\n"
        "twice(1), twice(1.0)\n"
    )
    runs = [python(script, NUMBA_CACHE_DIR=str(tmp_path)).communicate()[1] for _ in range(2)]
    assert [err.count("compiling") for err in runs] == [1, 0]


@pytest.mark.parametrize("stop", [signal.SIGPIPE, signal.SIGINT])
def test_a_closed_pipe_or_ctrl_c_ends_without_a_traceback(enrolled, stop):
    with python("-m", "mitd_ros", "detect", "--json", *["drive"] * 20) as process:
        assert "coffee" in process.stdout.readline()
        if stop == signal.SIGPIPE:
            process.stdout.close()
        else:
            process.send_signal(stop)
            process.stdout.read()
        assert "Traceback" not in process.stderr.read()
        assert process.wait() == 128 + stop


def test_long_work_shows_a_bar_on_a_terminal_only(capsys):
    def work():
        for _ in progress(range(3), "drive", "frame"):
            time.sleep(0.25)

    work()
    assert capsys.readouterr() == ("", "")
    screen, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    with open(screen, "rb", 0) as shown, open(terminal, "w") as stream, contextlib.redirect_stderr(stream):
        work()
        print(file=stream, flush=True)
        assert b"drive: " in shown.read(4096)


def test_rows_align_wide_letters_and_escape_controls():
    assert row(("绿茶", "x"), (6, 0)) == "绿茶    x"
    assert row(("a\x1b[2J\n", "x"), (0, 0)) == "a\\x1b[2J\\n  x"
