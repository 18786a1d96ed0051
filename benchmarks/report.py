"""Run the benchmarks, and rewrite results.md and the headlines drawn from it.

Each section is written as soon as it is measured. Use a quiet machine.
"""
import argparse
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from statistics import mode

ROOT = Path(__file__).resolve().parent.parent
RESULTS = ROOT / "benchmarks/results.md"

SECTIONS = {
    "jobs": "applications --chart docs/applications.svg",
    "jobs-threads": "applications --threads 2",
    "transformers": "transformers --chart docs/transformers.svg",
    "transformers-threads": "transformers --threads 2",
    "decoding": "decoding",
    "decoding-threads": "decoding --threads 2",
    "padding": "padding",
    "tokens": "language",
    "tokens-threads": "language --threads 2",
    "long-past": "language --steps 1:2000 --models SmolLM-135M",
    "prompts": "language --steps 64:0 --rounds 3",
    "precision": "precision",
    "f32": "products --chart benchmarks/performance.svg",
    "int8": "products --type int8 --peers onednn",
    "bell-int8": "products --type int8 --bell-weights --peers onednn",
    "bf16": "products --type bf16 --peers onednn",
    "q8": "products --type q8 --only decode --peers",
    "threads": "products --threads 2",
    "haswell-f32": "products --cpu haswell",
    "haswell-int8": "products --cpu haswell --type int8 --peers onednn",
    "functions": "functions",
    "logical": "logical",
    "models": "models --chart benchmarks/small-models.svg",
    "applications": "models",
    "vision": "models --rounds 9 --turn-ms 100",
    "vision-threads": "models --rounds 9 --turn-ms 100 --threads 2",
    "vision-fast": "models --rounds 9 --turn-ms 100 --ncnn "
                   "--flags=--compute=fast",
    "python": "python --rounds 9",
    "frontends": "frontends",
    "endurance": "endurance",
    "scaling": "scaling",
    "arm": "arm",
}
# These run models that are kept outside the repository.
NEED_MODELS = {"models", "applications", "vision", "vision-threads",
               "vision-fast", "python"}
# Without AVX-512 these hold nothing back, and only repeat f32 and int8.
NEED_AVX512 = {"haswell-f32", "haswell-int8"}
# The host has no bearing on these.
ESTIMATES = {"arm"}
RUNTIMES, LIBRARIES = "ONNX Runtime or OpenVINO", "oneDNN, OpenBLAS or LIBXSMM"
ALL_RUNTIMES = "XNNPACK, ONNX Runtime or OpenVINO"
HEADLINES = {
    "jobs": ("unmodified applications, in the model", "ONNX Runtime"),
    "jobs-threads": ("unmodified applications, two threads", "ONNX Runtime"),
    "transformers": ("transformers of real size", RUNTIMES),
    "transformers-threads": ("transformers, two threads", RUNTIMES),
    "tokens": ("GGUF models, one token", "llama.cpp"),
    "tokens-threads": ("GGUF models, one token, two threads", "llama.cpp"),
    "prompts": ("GGUF models, a prompt", "llama.cpp"),
    "decoding": ("ONNX decoders, one token", RUNTIMES),
    "vision": ("convolutional networks", RUNTIMES),
    "vision-threads": ("convolutional networks, two threads", RUNTIMES),
    "applications": ("models that applications ship", ALL_RUNTIMES),
    "models": ("microsecond models", ALL_RUNTIMES),
    "f32": ("f32 products", LIBRARIES),
    "threads": ("f32 products, two threads", LIBRARIES),
    "haswell-f32": ("f32 products, held to AVX2", LIBRARIES),
    "int8": ("int8 products", "oneDNN"),
    "haswell-int8": ("int8 products, held to AVX2", "oneDNN"),
    "bf16": ("bf16 products", "oneDNN"),
    "functions": ("math functions", "ONNX Runtime"),
}
PAGES = {
    ROOT / "docs/performance.md": list(HEADLINES),
    ROOT / "README.md": ["jobs", "jobs-threads", "transformers", "tokens",
                         "prompts", "vision", "f32", "int8"],
}
# The first line of a section, and the line that tables.summary words.
MACHINE = re.compile(r"` on (.*), (\d+ (?:virtual )?cores):\n")
SUMMARY = re.compile(r"peer: median (\S+), worst (\S+)")
# Without its count of shapes, so that sections share a footnote.
NOTE = re.compile(r"(?m)^- (?!Over|For)(?:† )?(.*?)(?: \(\d+ of .*\))?\.?$")


def region(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<=<!-- figures: {name} -->\n)(.*?)<!-- end -->",
                      re.DOTALL)


def read(path: Path, name: str) -> str:
    found: list[str] = region(name).findall(path.read_text(encoding="utf-8"))
    if len(found) != 1:
        sys.exit(f"{path} needs one region '<!-- figures: {name} -->'")
    return found[0]


def rewrite(path: Path, name: str, figures: str) -> None:
    text = region(name).sub(lambda _: f"{figures}\n<!-- end -->",
                            path.read_text(encoding="utf-8"))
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


def section(name: str, command: str, figures: str) -> str:
    host = "" if name in ESTIMATES else f" on {hardware()}"
    return f"`{command}`{host}:\n\n{figures}"


def headlines(names: list[str]) -> str:
    """From the results, so that the sections not run this time stay."""
    rows, machines = [], []
    marks: dict[str, str] = {}
    for name in names:
        title, peers = HEADLINES[name]
        figures = read(RESULTS, name)
        machine, ratios = MACHINE.search(figures), SUMMARY.search(figures)
        if not machine or not ratios:
            continue
        for note in NOTE.findall(figures):
            peers += marks.setdefault(note, "†" * (len(marks) + 1))
        rows.append(f"| {title} | {peers} | {ratios[1]} | {ratios[2]} |")
        machines.append(f"{machine[1]}, {machine[2]}")
    if not rows:
        return ""
    usual = mode(machines)
    for index, host in enumerate(machines):
        if host != usual:
            rows[index] = rows[index].replace(" |", f", on {host} |", 1)
    return "\n".join([
        f"On {usual}:\n", "| case | over the fastest of | median | worst |",
        "|---|---|--:|--:|", *rows,
        *(f"\n{mark} {note}." for note, mark in marks.items()), ""])


def rewrite_headlines() -> None:
    for page, names in PAGES.items():
        rewrite(page, "headlines", headlines(names))


def main() -> int:
    parser = argparse.ArgumentParser("benchmarks/run report",
                                     description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION",
        help=f"any of {', '.join(SECTIONS)}; default: all")
    add("--models", type=Path, nargs="+", default=[], metavar="PATH",
        help=f"for those of {', '.join(sorted(NEED_MODELS))} that are named")
    add("--against", action="append", default=[], metavar="NAME=OTHER",
        help="as in benchmarks/run models")
    options = parser.parse_args()
    if unknown := set(options.sections) - SECTIONS.keys():
        parser.error(f"there is no section {', '.join(sorted(unknown))}")
    if NEED_MODELS & set(options.sections) and not options.models:
        parser.error("those sections need --models")
    names = options.sections or [
        name for name in SECTIONS
        if name not in NEED_MODELS or (name == "models" and options.models)]
    if NEED_AVX512 & set(names) and "AVX-512" not in hardware():
        print(f"Without AVX-512, {' and '.join(sorted(NEED_AVX512))} stay as "
              "they are.", file=sys.stderr)
        names = [name for name in names if name not in NEED_AVX512]

    # A missing region should stop the run before anything is measured.
    for page in PAGES:
        read(page, "headlines")
    for name in (*HEADLINES, *names):
        read(RESULTS, name)

    failed = []
    for name in names:
        arguments = shown = SECTIONS[name].split()
        if name in NEED_MODELS:
            against = [f"--against={pair}" for pair in options.against]
            shown = [*arguments, "FOLDER", *against]
            arguments = [*arguments, *against,
                         *(str(path.resolve()) for path in options.models)]
        command = shlex.join(["benchmarks/run", *shown])
        print(f"\n$ {command}", flush=True)
        if (figures := run(arguments)) is None:
            failed.append(name)
            continue
        rewrite(RESULTS, name, section(name, command, figures))
        rewrite_headlines()
    if failed:
        sys.exit(f"These failed, and are as they were: {', '.join(failed)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
