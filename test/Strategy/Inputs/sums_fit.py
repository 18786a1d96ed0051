"""Check that each schedule leaves registers for its operands.

usage: sums_fit.py REGISTERS BYTES_IN_EACH < PROGRAM
"""
import re
import sys

registers, register_bytes = map(int, sys.argv[1:])
text = sys.stdin.read()
variants = re.findall(r"\{([^{}]*most_rows[^{}]*)\}", text)
schedules = re.findall(r"ref\.schedule = \{(.*?)\}",
                       re.sub(r"few_rows = \[.*?\]", "", text))
for schedule in schedules + variants:
    field = {key: int(value)
             for key, value in re.findall(r"(\w+) = (\d+)", schedule)}
    vectors = field["columns"]
    if "lanes_along_k = false" in schedule:
        vectors //= field["lanes"] // field["lanes_per_column"]
    rows = -(-field["rows"] // field["rows_per_vector"])
    assert field["lanes"] * 4 <= register_bytes, schedule
    assert rows * vectors * field["splits"] + 2 <= registers, schedule
print(len(schedules), "tiles fit")
