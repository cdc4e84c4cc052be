"""Choosing the subcommand, and turning its errors into messages and exit codes."""

import argparse
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from mitd_ros import __version__
from mitd_ros.cli import demo, detect, enroll, evaluate, explain, replay, targets
from mitd_ros.cli.console import BAD_INPUT, tell
from mitd_ros.errors import MitdError, is_out_of_memory

_COMMANDS = {
    "enroll": enroll,
    "detect": detect,
    "explain": explain,
    "evaluate": evaluate,
    "targets": targets,
    "replay": replay,
    "demo": demo,
}


def parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """The parser of `mitd`, and that of each subcommand."""
    parser = argparse.ArgumentParser(
        prog="mitd",
        description="Find, follow and locate enrolled objects in pictures, videos and bags. Needs no ROS.",
        epilog="Start with `mitd demo`. `mitd COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"mitd {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, module in _COMMANDS.items():
        command = commands.add_parser(name, help=module.SUMMARY, description=module.SUMMARY, allow_abbrev=False)
        module.add_arguments(command)
    return parser, commands.choices


def main(argv: Sequence[str] | None = None) -> int:
    """Run `mitd` and return its exit code."""
    words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    parser, commands = parsers()
    if words[0] not in commands:
        parser.parse_args(words[:1])  # prints the help, the version or the error, and exits
    # Through `parser`, an option could not stand between two file names.
    arguments = commands[words[0]].parse_intermixed_args(words[1:])
    _prepare_output()
    try:
        code: int = _COMMANDS[words[0]].run(arguments)
        sys.stdout.flush()
        return code
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:  # as in `mitd detect ... | head`; Python would flush again on its way out
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except MitdError as error:
        tell(f"error: {error}")
    except OSError as error:
        tell(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        tell("error: there is not enough memory; free some, or use smaller pictures")
    return BAD_INPUT


def _prepare_output() -> None:
    """Let no file name break printing, and silence the decoders, whose failures are reported in our own words."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    warnings.filterwarnings("ignore", module="PIL")
