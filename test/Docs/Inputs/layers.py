"""Hold the includes against the architecture page's table. usage: ROOT"""
import re
import sys
from pathlib import Path

ROOT = Path(sys.argv[1])
rows = re.findall(r"(?m)^\| `(lib/\w+|tools)` \|.*\|(.*)\|$",
                  (ROOT / "docs/architecture.md").read_text())
# Installed headers whose folder has another name than their code's.
HOMES = {"Engine": "Program", "Runtime": "Session"}
above = set()
for folder, uses in rows:
    name, listed = Path(folder).name, set(re.findall(r"\w+", uses))
    text = "".join(path.read_text() for path in (ROOT / folder).rglob("*.*")
                   if path.suffix in (".cpp", ".h"))
    for header, home in HOMES.items():
        text = text.replace(f'"RefOps/{header}/', f'"{home}/')
    included = set(re.findall(r'#include "(?:RefOps/)?([A-Z]\w+)/', text))
    # The commands have a Support folder of their own.
    included.discard("Support" if name == "tools" else name)
    assert included == listed, f"{folder} uses {sorted(included)}"
    assert listed <= above, f"{folder} uses a layer below it"
    above.add(name)
assert above == {"tools", *(path.name for path in ROOT.glob("lib/[A-Z]*")
                            if path.is_dir())}
