import json
import shutil
from dataclasses import dataclass

import pytest

from mitd_ros.cli.main import main
from mitd_ros.cli.samples import write_samples


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def records(self):
        assert self.code == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def names(self):
        return [[found["name"] for found in record["detections"]] for record in self.records]

    def refused(self, cause):
        return self.code == 2 and cause in self.err


@pytest.fixture(scope="session")
def sample_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    write_samples(folder)
    return folder


@pytest.fixture(scope="session")
def sample_library(sample_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    assert (
        main(["enroll", "coffee", str(sample_folder / "front.jpg"), "--width", "0.15", "--library", str(folder)]) == 0
    )
    return folder


@pytest.fixture
def workplace(sample_folder, tmp_path, monkeypatch):
    """The current folder, which holds the samples. The default library is an empty one of the test's own."""
    monkeypatch.chdir(shutil.copytree(sample_folder, tmp_path / "work"))
    monkeypatch.setenv("MITD_LIBRARY", str(tmp_path / "library"))
    return tmp_path / "work"


@pytest.fixture
def enrolled(workplace, sample_library):
    """The default library holds coffee, 0.15 m wide."""
    return shutil.copytree(sample_library, workplace.parent / "library")


@pytest.fixture
def mitd(workplace, capsys):
    def run(*words):
        capsys.readouterr()
        try:
            code = main([str(word) for word in words])
        except SystemExit as stop:
            code = stop.code
        return Outcome(code, *capsys.readouterr())

    return run
