"""The commands that the package installs."""
import argparse
import os
import shutil
import signal
import sys
from typing import NoReturn

from refops import _core
from refops.errors import Error
from refops.language import console
from refops.standing_in import stand_in_for_children


def _run(words: list[str], fallback: bool) -> NoReturn:
    stand_in_for_children(fallback)
    if words[0].endswith(".py") or words[0] == "-m" or (
            os.path.exists(words[0]) and not shutil.which(words[0])):
        words = [sys.executable, *words]
    # Python ignores these, and a command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execvp(words[0], words)


def _chat(options: argparse.Namespace) -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        sys.exit(console.chat(options))
    except (Error, UnicodeError) as error:
        sys.exit(f"refops: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def main() -> None:
    parser = argparse.ArgumentParser("refops")
    parser.add_argument("--version", action="version", version=_core.version)
    commands = parser.add_subparsers(required=True, metavar="COMMAND",
                                     dest="command")
    console.add_arguments(
        commands.add_parser("chat", help="talk to a language model"))
    run = commands.add_parser(
        "run", help="run a program with RefOps in place of ONNX Runtime")
    run.add_argument("--fallback", action="store_true",
                     help="leave to ONNX Runtime what RefOps refuses")
    run.add_argument("-m", dest="is_module", action="store_true",
                     help="the program is a module, as for python -m")
    run.add_argument("words", nargs=argparse.REMAINDER, metavar="PROGRAM ...",
                     help="a Python script or a command, and its arguments")
    options = parser.parse_args()
    if options.command == "chat":
        _chat(options)
    words = options.words[options.words[:1] == ["--"]:]
    if not words:
        run.error("name a script or a command")
    try:
        _run(["-m"] * options.is_module + words, options.fallback)
    except (Error, OSError) as error:
        sys.exit(f"refops: cannot run {words[0]}: {error}")


def _tool(name: str) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _core.run_tool(name, [*map(os.fsencode, sys.argv)])


def ref_runner() -> NoReturn:
    _tool("ref-runner")


def ref_compile() -> NoReturn:
    _tool("ref-compile")
