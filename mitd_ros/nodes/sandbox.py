"""Nodes as child processes that no robot can hear, for the demo, the benchmarks and tests."""

import os
import random
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from mitd_ros.errors import MitdError
from mitd_ros.nodes.transport import transport_environment

_DOMAINS = range(60, 101)  # the ports of higher ones are among those that Linux hands out at random


@contextmanager
def private_domain(profile: Path | None = None) -> Iterator[None]:
    """Confine this process and its children to this machine and an unused domain, with a Fast DDS `profile`."""
    before = dict(os.environ)
    with socket.socket(socket.AF_UNIX) as claim:
        domain = _claim_domain(claim)
        for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS_LOCALHOST_ONLY"):
            os.environ.pop(name, None)
        os.environ.update(ROS_DOMAIN_ID=str(domain), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
        os.environ.update(transport_environment(profile) if profile else {})
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)


@contextmanager
def node_process(
    name: str,
    parameters: Mapping[str, Any] | None = None,
    remappings: Mapping[str, str] | None = None,
    *,
    params_file: Path | None = None,
    log: IO[Any] | None = None,
    environment: Mapping[str, str] | None = None,
) -> Iterator[subprocess.Popen[bytes]]:
    """Run one of our nodes for the length of the block. Its output goes to `log`, or else to ours."""
    command = [sys.executable, "-m", "mitd_ros.nodes", name, "--ros-args"]
    command += ["--params-file", str(params_file)] if params_file else []
    for key, value in (parameters or {}).items():
        text = "'{}'".format(str(value).replace("'", "''")) if isinstance(value, str | Path) else str(value)
        command += ["-p", f"{key}:={text}"]
    for key, value in (remappings or {}).items():
        command += ["-r", f"{key}:={value}"]
    with subprocess.Popen(command, stdout=log, stderr=log, env=environment) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(10)
            finally:
                process.kill()


def _claim_domain(claim: socket.socket) -> int:
    """A domain that no other sandbox uses. An abstract socket's name is a lock that cannot outlive its process."""
    for domain in random.SystemRandom().sample(_DOMAINS, len(_DOMAINS)):
        with suppress(OSError):
            claim.bind(f"\0mitd_ros domain {domain}")
            return domain
    raise MitdError("all private ROS domains are in use")


def cpu_seconds(pid: int) -> float:
    """The processor time that a running process has used."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
