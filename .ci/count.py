"""Prints how many cases passed and how many failed, from the testlog.json of `meson test`."""

import json
import re
import sys
from pathlib import Path

CHECK_TOTALS = re.compile(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)")


def count(result: str, output: str) -> tuple[int, int]:
    """A Check suite counts for its cases, and any other test as one. A skip is a failure."""
    totals = [[int(number) for number in match] for match in CHECK_TOTALS.findall(output)]
    failed = max(sum(failures + errors for _, failures, errors in totals), int(result != "OK"))
    cases = max(sum(checks for checks, _, _ in totals), 1)
    return cases - failed, failed


def main(log: Path) -> None:
    tests = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    counts = [count(test["result"], test.get("stdout", "")) for test in tests]
    print(sum(passed for passed, _ in counts), sum(failed for _, failed in counts))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
