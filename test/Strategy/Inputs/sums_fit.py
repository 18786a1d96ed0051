"""Check that each schedule on standard input leaves registers for its operands.

usage: sums_fit.py REGISTERS BYTES_IN_EACH
"""
import re
import sys

registers, register_bytes = map(int, sys.argv[1:])
schedules = re.findall(r"ref\.schedule = \{(.*?)\}", sys.stdin.read())
for schedule in schedules:
    field = {key: int(value) for key, value in re.findall(r"(\w+) = (\d+)", schedule)}
    columns_in_vector = 1 if "lanes_along_k = true" in schedule else field["lanes"]
    sums = field["rows"] * field["columns"] // columns_in_vector * field["splits"]
    assert field["lanes"] * 4 <= register_bytes, schedule
    assert sums + 2 <= registers, schedule
print(len(schedules), "tiles fit")
