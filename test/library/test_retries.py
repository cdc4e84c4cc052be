import errno
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from stored_targets import target

import mitd_ros.enrollment.routes
from mitd_ros import Library
from mitd_ros.enrollment.sources import View
from mitd_ros.library import target_file
from mitd_ros.library.store import Store
from mitd_ros.media.scenes import picture


@pytest.fixture
def folder(tmp_path):
    Library(tmp_path).enroll("cup", [picture("coffee")])
    shutil.rmtree(tmp_path / ".cache")
    return tmp_path


def fail(*_):
    raise OSError(errno.EIO, "Input/output error")


def counted(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(arguments) or function(*arguments))
    return calls


@pytest.mark.parametrize("where", [(zipfile.ZipFile, "open"), (target_file, "read_target")], ids=["header", "views"])
def test_a_file_is_tried_again_after_an_error_of_the_disk(folder, monkeypatch, where):
    library = Library(folder)
    with monkeypatch.context() as broken:
        broken.setattr(*where, fail)
        assert (library.catalogue.models, library.refresh()) == ({}, False)
        assert ["Input/output error" in problem for problem in library.problems] == [True]
    assert library.refresh()
    assert (list(library.catalogue.models), library.problems, library.refresh()) == (["cup"], [], False)


def test_a_file_that_is_at_fault_itself_is_left_until_it_changes(tmp_path, monkeypatch):
    Store(tmp_path).write(replace(target("blank"), views=(View(np.zeros((200, 200), np.uint8), (200, 200)),)))
    (tmp_path / "damaged.mitd").write_bytes(b"no archive" * 20)
    learnt, library = counted(monkeypatch, mitd_ros.enrollment.routes, "learn"), Library(tmp_path)
    assert (library.catalogue.models, len(library.problems)) == ({}, 2)
    opened = counted(monkeypatch, target_file, "read_header")
    assert (library.refresh(), library.refresh(), opened) == (False, False, [])
    library.enroll("cup", [picture("coffee")])
    library.enroll("blank", [picture("chelsea")], replace=True)
    assert [arguments[0] for arguments in learnt] == ["blank", "cup", "blank"]
    assert (list(library.catalogue.models), len(library.problems)) == (["blank", "cup"], 1)
