"""Checks the robots.txt rules against Google's specification test.

    python -m benchmarks.robots DATA

DATA/robots holds the correctness cases of github.com/google/robotstxt-spec-test (Apache 2.0).
"""

import argparse
import codecs
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sitevec.crawler.web.robots import RobotsRules

STRING = rb'"(?:[^"\\]|\\.)*"'
FIELD = re.compile(rb"#.*|(\w+):\s*((?:%s\s*)+|\w+)" % STRING)


@dataclass
class Case:
    robots: bytes
    url: str
    agent: str = ""
    allowed: bool = True
    standard: bool = True


def read_cases(path: Path) -> Iterator[Case]:
    cases, robots = [], b""
    for name, raw in FIELD.findall(path.read_bytes()):
        value = b"".join(codecs.escape_decode(s[1:-1])[0] for s in re.findall(STRING, raw))
        match name:
            case b"robotstxt":
                robots = value
            case b"testurl":
                cases.append(Case(robots, value.decode()))
            case b"useragent":
                cases[-1].agent = value.decode()
            case b"expected_outcome":
                cases[-1].allowed = raw == b"ALLOWED"
            case b"test_type":
                cases[-1].standard = raw != b"GOOGLE_SPECIFIC"
    yield from cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    agreed, total = Counter(), Counter()
    for path in sorted((parser.parse_args().data / "robots").glob("*.textproto")):
        for case in read_cases(path):
            kind = "standard" if case.standard else "Google-specific"
            total[kind] += 1
            if RobotsRules(case.robots, case.agent).allows(case.url) == case.allowed:
                agreed[kind] += 1
            else:
                print(f"differs ({kind}) in {path.stem}: {case}")
    if not total:
        sys.exit("no cases found")
    for kind in total:
        print(f"{kind}: {agreed[kind]} of {total[kind]}")


if __name__ == "__main__":
    main()
