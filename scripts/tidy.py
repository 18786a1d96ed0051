"""Run clang-tidy on the given C++ files, with the flags that build/ uses.

A file that passed is skipped until it, a header of ours that it includes, a
TableGen file, the configuration or clang-tidy itself changes.
"""
import hashlib
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = ["clang-tidy-22", "--load=build/lib/RefOpsTidyScope.so"]
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache",
              "refops", "tidy")
INCLUDE = re.compile(rb'^#include ["<](.+)[">]', re.MULTILINE)


def inputs_of(source: Path) -> set[Path]:
    found = {source}
    unread = [source]
    while unread:
        path = unread.pop()
        for name in INCLUDE.findall(path.read_bytes()):
            for folder in (str(path.parent), "include", "lib", "tools"):
                header = Path(os.path.normpath(f"{folder}/{name.decode()}"))
                if header.is_file() and header not in found:
                    found.add(header)
                    unread.append(header)
    return found


def passes(source: Path, common: bytes) -> bool:
    digest = hashlib.sha256(common)
    for path in sorted(inputs_of(source)):
        digest.update(bytes(path) + path.read_bytes())
    stamp = PASSED / digest.hexdigest()
    if stamp.exists():
        return True
    run = subprocess.run([*TIDY, "-p", "build", "--quiet", source],
                         capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout + run.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    shared = [Path(".clang-tidy"), Path("test/Lint/TidyScope.cpp"),
              *sorted(Path("include").rglob("*.td")),
              *sorted(Path("lib").rglob("*.td"))]
    common = subprocess.check_output([*TIDY, "--version"])
    common += b"".join(path.read_bytes() for path in shared)
    jobs = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL")
               or len(os.sched_getaffinity(0)))
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(lambda name: passes(Path(name), common),
                                sys.argv[1:]))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
