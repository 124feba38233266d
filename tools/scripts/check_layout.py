#!/usr/bin/env python3
"""Checks that includes point one way, and that no file is too large to commit.

Usage: tools/scripts/check_layout.py [REPOSITORY]

It reads every file that git tracks or would add, and exits 1 if it finds a fault.
"""

import graphlib
import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

MOST_FILE_BYTES = 500_000

# Within each list, a folder may include only those before it.
LAYERS = [
    ["engine", "bench", "tools", "tests"],
    [f"tools/weir/{name}"
     for name in ("base", "formats", "regress", "brokers", "report", "commands")],
]
# No folder in this one may include another.
COMMANDS = "tools/weir/commands"

INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
SOURCE_SUFFIXES = (".h", ".cc", ".inc")

Edge = tuple[str, str]


def repository_files() -> list[str]:
    listing = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    )
    return sorted({name for name in os.fsdecode(listing).split("\0") if os.path.isfile(name)})


def includes_among(files: list[str]) -> list[Edge]:
    """Each file with each of the project's files that it includes."""
    known = set(files)
    roots = {name[: name.index("/include/")] + "/include" for name in files if "/include/" in name}
    found = []
    for name in files:
        if not name.endswith(SOURCE_SUFFIXES):
            continue
        search_path = [os.path.dirname(name), "", *sorted(roots), "engine/src"]
        for written in INCLUDE.findall(Path(name).read_bytes()):
            places = (os.path.normpath(os.path.join(root, os.fsdecode(written)))
                      for root in search_path)
            if target := next((place for place in places if place in known), None):
                found.append((name, target))
    return found


def siblings_of(source: str, target: str) -> Edge:
    """The two entries of one folder, files or folders, through which an include passes."""
    # What lies in an `internal` folder counts as lying beside it, since public headers stand both
    # above and below its parts.
    sources, targets = (re.findall(r"(?:internal/)?[^/]+", path) for path in (source, target))
    depth = len(os.path.commonprefix([sources, targets])) + 1
    return "/".join(sources[:depth]), "/".join(targets[:depth])


def include_faults(includes: list[Edge]) -> list[str]:
    faults = []
    needs: dict[str, set[str]] = defaultdict(set)
    examples: dict[Edge, str] = {}
    for source, target in includes:
        user, used = siblings_of(source, target)
        example = f"{source} includes {target}"
        if any(user in order and used in order[order.index(user):] for order in LAYERS):
            faults.append(f"{example}, but {user} may not depend on {used}")
        elif os.path.dirname(user) == COMMANDS:
            faults.append(f"{example}, but one command may not depend on another")
        else:
            needs[user].add(used)
            examples.setdefault((user, used), example)
    while True:
        try:
            graphlib.TopologicalSorter(needs).prepare()
            return faults
        except graphlib.CycleError as error:
            cycle: list[str] = error.args[1]
            edges = list(zip(cycle[1:], cycle))
            faults.append("\n  ".join(["includes form a cycle:", *(examples[e] for e in edges)]))
            needs[cycle[1]].remove(cycle[0])


def size_faults(files: list[str]) -> list[str]:
    return [
        f"{name} has {size:,} bytes, and a committed file may have {MOST_FILE_BYTES:,}"
        for name in files
        if (size := os.path.getsize(name)) > MOST_FILE_BYTES
    ]


def main(arguments: list[str]) -> int:
    if {"-h", "--help"} & set(arguments):
        print(__doc__)
        return 0
    os.chdir(arguments[0] if arguments else Path(__file__).resolve().parents[2])
    files = repository_files()
    faults = include_faults(includes_among(files)) + size_faults(files)
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
