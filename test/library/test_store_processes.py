"""Nothing is lost when real processes die, run out of space or write at once."""

import os
import signal
import subprocess
import sys
import textwrap
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from stored_targets import content, target

from mitd_ros.library.store import Store

PRELUDE = """
import itertools, resource, signal, sys
from mitd_ros import LibraryError
from mitd_ros.library.store import Store
from stored_targets import target
store = Store(sys.argv[1])
"""


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    store.write(target("earlier"))
    store.write(target(width=1))
    yield store
    assert content(store.read("earlier.mitd")) == content(target("earlier"))


@pytest.fixture
def start(store):
    def start(code):
        command = [sys.executable, "-B", "-u", "-c", PRELUDE + textwrap.dedent(code), store.folder]
        paths = os.pathsep.join([str(Path(__file__).parent), *sys.path])
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = stack.enter_context(subprocess.Popen(command, env=os.environ | {"PYTHONPATH": paths}, **pipes))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        yield start


def test_death_in_the_middle_of_a_file_keeps_the_old_one_and_frees_the_lock(store, start):
    process = start("""
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
        store.write(target(seed=1))
    """)
    assert process.wait(60) == -signal.SIGXFSZ
    assert [path.stat().st_size for path in store.folder.glob(".*.tmp")] == [2000]
    assert content(store.read("tea.mitd")) == content(target(width=1))
    store.write(target("later"))
    assert sorted(os.listdir(store.folder)) == ["earlier.mitd", "later.mitd", "tea.mitd"]


@pytest.mark.parametrize("delay", [0.001, 0.004, 0.013, 0.03])
def test_a_kill_at_any_moment_leaves_one_whole_version(store, start, delay):
    process = start("""
        for seed in itertools.count(1):
            store.write(target(seed=seed, width=seed, shape=(200, 200)))
            print(seed)
    """)
    written = process.stdout.readline()
    time.sleep(delay)
    process.kill()
    last = int((written + process.stdout.read()).split()[-1])
    found = store.read("tea.mitd")
    assert found.width in (last, last + 1) and list(store.scan()) == ["earlier.mitd", "tea.mitd"]
    assert content(found) == content(target(seed=int(found.width), width=found.width, shape=(200, 200)))


def test_running_out_of_space_is_an_error_that_changes_nothing(store, start):
    before = store.scan()
    process = start("""
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
        for name in ("tea", "new"):
            try:
                store.write(target(name, seed=1))
            except LibraryError as error:
                print(error)
    """)
    assert process.communicate(timeout=60)[0].count("cannot write") == 2
    assert store.scan() == before and len(os.listdir(store.folder)) == 2


def test_two_writers_lose_no_update_and_a_reader_sees_only_whole_files(store, start):
    code = """
        print("ready")
        me = input()
        for index in range(25):
            store.write(target(f"{me}_{index}"))
            with store.writing():
                store.write(target(width=store.header("tea.mitd").width + 1))
    """
    writers = [start(code), start(code)]
    assert [writer.stdout.readline() for writer in writers] == ["ready\n"] * 2
    for me, writer in enumerate(writers):
        print(me, file=writer.stdin, flush=True)
    while any(writer.poll() is None for writer in writers):
        assert all(store.header(file).views == 2 for file in store.scan())
        time.sleep(0.002)
    assert [writer.returncode for writer in writers] == [0, 0]
    assert store.header("tea.mitd").width == 51 and len(store.scan()) == 52


def test_listing_loads_neither_opencv_nor_numba(start):
    process = start("print([store.header(file).name for file in store.scan()], {'cv2', 'numba'} & set(sys.modules))")
    assert process.communicate(timeout=60)[0] == "['earlier', 'tea'] set()\n"
