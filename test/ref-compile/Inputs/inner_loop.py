"""Prints the innermost loop that has most of an instruction. usage: NAME"""
import re
import sys

LOOP = re.compile(r"^(\.LBB\w+):.*\n((?:(?!\.LBB).*\n)*?\t\S+\t.*\1)$", re.M)

bodies = [body for _, body in LOOP.findall(sys.stdin.read())]
print(max(bodies, key=lambda body: body.count(f"\t{sys.argv[1]}")))
