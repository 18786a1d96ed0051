"""Run the benchmarks, and rewrite the figures in the docs and the README.

Each section is written as soon as it is measured. Use a quiet machine.
"""
import argparse
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE, README = ROOT / "docs/performance.md", ROOT / "README.md"

SECTIONS = {
    "f32": "products --chart docs/performance.svg",
    "other-shapes": "products --shapes benchmarks/other-shapes.csv",
    "int8": "products --type int8 --peers onednn",
    "bf16": "products --type bf16 --peers onednn",
    "q8": "products --type q8 --only decode --peers",
    "threads": "products --threads 2",
    "logical": "logical",
    "models": "models",
    "scaling": "scaling",
}
HEADLINES = {
    "f32": ("f32 products", "oneDNN, OpenBLAS or LIBXSMM"),
    "threads": ("f32 products, two threads", "oneDNN, OpenBLAS or LIBXSMM"),
    "int8": ("int8 products", "oneDNN"),
    "bf16": ("bf16 products", "oneDNN"),
    "models": ("whole models", "XNNPACK, TFLite or ONNX Runtime"),
}


def region(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<=<!-- figures: {name} -->\n)(.*?)<!-- end -->",
                      re.DOTALL)


def rewrite(path: Path, name: str, figures: str) -> None:
    text, count = region(name).subn(lambda _: f"{figures}\n<!-- end -->",
                                    path.read_text(encoding="utf-8"))
    if count != 1:
        sys.exit(f"{path} needs one region '<!-- figures: {name} -->'")
    path.write_text(text, encoding="utf-8")


def hardware() -> str:
    def field(pattern: str, *command: str) -> str:
        text = subprocess.check_output(command, text=True)
        return str(re.findall(pattern, text)[0])

    model = field(r"model name\s*: (.*)", "cat", "/proc/cpuinfo")
    cpu = field(r"Host CPU: (.*)", "llc-22", "--version")
    flags = field(r"flags\s*: (.*)", "cat", "/proc/cpuinfo").split()
    vectors = "AVX-512" if "avx512f" in flags else "AVX2"
    cores = len(os.sched_getaffinity(0))
    virtual = "virtual " * ("hypervisor" in flags)
    return f"{model} (`{cpu}`, {vectors}), {cores} {virtual}cores"


def run(arguments: list[str]) -> str | None:
    """The benchmark's output, which is also shown as it comes."""
    with subprocess.Popen(["benchmarks/run", *arguments], cwd=ROOT,
                          stdout=subprocess.PIPE, encoding="utf-8") as process:
        lines = []
        for line in process.stdout or []:
            print(line, end="", flush=True)
            lines.append(line)
    return "".join(lines) if process.returncode == 0 else None


def headlines() -> str:
    """From the page, so that the sections not run this time stay."""
    page = PAGE.read_text(encoding="utf-8")
    rows, notes, machines = [], [], set()
    for name, (title, peers) in HEADLINES.items():
        figures = region(name).findall(page)[0]
        if found := re.search(r"peer: geometric mean (\S+), worst (\S+)",
                              figures):
            rows.append(f"| {title} | {peers} | {found[1]} | {found[2]} |\n")
            machines.update(re.findall(r"` on (.*):\n", figures))
            notes += [f"\nIn {title}, {note[0].lower()}{note[1:]}\n" for note
                      in re.findall(r"\n- (?!Over|For)(?:† )?(.*)", figures)]
    if not rows:
        return ""
    return (f"On {' and on '.join(sorted(machines))}:\n\n"
            "| case | over the fastest of | geometric mean | worst |\n"
            "|---|---|--:|--:|\n" + "".join(rows + notes))


def main() -> int:
    parser = argparse.ArgumentParser("benchmarks/run report",
                                     description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION",
        help=f"any of {', '.join(SECTIONS)}; default: all")
    add("--models", type=Path, nargs="+", default=[], metavar="PATH",
        help="for the models section, which is otherwise left as it is")
    add("--against", action="append", default=[], metavar="NAME=OTHER",
        help="as in benchmarks/run models")
    options = parser.parse_args()
    if unknown := set(options.sections) - SECTIONS.keys():
        parser.error(f"there is no section {', '.join(sorted(unknown))}")
    if "models" in options.sections and not options.models:
        parser.error("the models section needs --models")

    failed = []
    for name in options.sections or SECTIONS:
        arguments = shown = SECTIONS[name].split()
        if name == "models":
            if not options.models:
                continue
            against = [f"--against={pair}" for pair in options.against]
            shown = [*arguments, "FOLDER", *against]
            arguments = [*arguments, *against,
                         *(str(path.resolve()) for path in options.models)]
        command = shlex.join(["benchmarks/run", *shown])
        print(f"\n$ {command}", flush=True)
        if (figures := run(arguments)) is None:
            failed.append(name)
            continue
        rewrite(PAGE, name, f"`{command}` on {hardware()}:\n\n{figures}")
        rewrite(README, "headlines", headlines())
    if failed:
        sys.exit(f"These failed, and are as they were: {', '.join(failed)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
