"""Hold the pipeline page against what ref-opt prints.

usage: excerpts.py PAGE < DUMP
"""
import re
import sys
from pathlib import Path

page, dump = Path(sys.argv[1]).read_text(), sys.stdin.read()
parts = re.split(r"// -----// IR Dump After \S+ \((.*)\) //----- //", dump)
passes, after = parts[1::2], dict(zip(parts[1::2], parts[2::2]))

listed = re.findall(r"`(.*?)`", "".join(re.findall(r"\n\| (`.*?)\|", page)))
assert listed == passes, f"the page lists {listed}, but {passes} ran"


def pattern(line):
    """A value may have any name, and `...` is any text within a line."""
    pieces = re.split(r"(%\w+|\.\.\.| +)", line.strip())
    wild = {"%": r"%[\w-]+", " ": " *", ".": ".*?"}
    pieces[::2] = map(re.escape, pieces[::2])
    pieces[1::2] = [wild[piece[0]] for piece in pieces[1::2]]
    return re.compile("".join(pieces))


excerpts = re.findall(r"```mlir\n// After (\S+)\n(.*?)\n```", page, re.DOTALL)
for name, excerpt in excerpts:
    position = 0
    for line in excerpt.splitlines():
        found = pattern(line).search(after[name], position)
        assert found, f"after {name}, there is no: {line}\n{after[name]}"
        position = found.end()
assert len(excerpts) == page.count("```mlir") - 1
