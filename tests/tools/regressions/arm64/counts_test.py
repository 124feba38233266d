"""Holds `weir counts` and `--functions` to ARM64 programs, under Debian's ARM64 callgrind in qemu.

Usage: counts_test.py WEIR SYSROOT. `tools/arm64 --counts` runs it.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
WEIR, SYSROOT = (Path(argument).resolve() for argument in sys.argv[1:3])
QEMU = f"qemu-aarch64 -L {shlex.quote(str(SYSROOT))}"

# This machine starts a program through a script, and callgrind takes the file behind that.
VALGRIND = f"""
for word; do
  shift
  if [ -f "$word" ]; then word=$(dirname "$word")/arm64/$(basename "$word"); fi
  set -- "$@" "$word"
done
export VALGRIND_LIB={shlex.quote(str(SYSROOT))}/usr/libexec/valgrind VALGRIND_LAUNCHER="$0"
exec {QEMU} "$VALGRIND_LIB/callgrind-arm64-linux" "$@"
"""


class Arm64(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        programs = cls.folder / "arm64"
        programs.mkdir()
        for name, source, *flags in (("cheap", "subject.cc"), ("direct", "subject.cc", "-DDIRECT"),
                                     ("marked", "../marked_subject.cc")):
            subprocess.run(["aarch64-linux-gnu-g++", f"--sysroot={SYSROOT}", "-std=c++20", "-O2",
                            *flags, str(HERE / source), "-lbenchmark", "-o", str(programs / name)],
                           check=True)
        shutil.copy(programs / "cheap", programs / "dear")
        scripts = {name: f'exec {QEMU} arm64/{name} "$@"' for name in os.listdir(programs)}
        for name, text in {**scripts, "valgrind": VALGRIND}.items():
            (cls.folder / name).write_text(f"#!/bin/sh\n{text}\n")
            (cls.folder / name).chmod(0o755)

    def weir(self, exit_code: int, command: str, *words: str) -> Any:
        result = subprocess.run(
            [str(WEIR), command, "--format=json", "--no-step-summary", *words],
            cwd=self.folder, text=True, capture_output=True,
            env={**os.environ, "PATH": f"{self.folder}:{os.environ['PATH']}"})
        self.assertEqual(result.returncode, exit_code, result.stderr + result.stdout)
        return json.loads(result.stdout or "null")

    def test_each_loop_has_its_instructions_and_allocations(self) -> None:
        self.weir(0, "counts", "cheap", "loops.json", "--update")
        rows = {(row["name"].replace("/iterations:500", ""), row["metric"]): row
                for row in self.weir(1, "counts", "dear", "loops.json")["benchmarks"]}
        for name, counts in {"allocating": (1, 3), "working": (1, 1), "namesake/threads:2": (2, 2),
                             "namesake/threads:2 #2": (5, 5)}.items():
            row = rows[name, "allocations"]
            self.assertEqual((row["base"], row["candidate"]), counts, name)
        self.assertEqual(rows["allocating", "allocations"]["verdict"], "regressed")
        working = rows["working", "instructions"]
        self.assertAlmostEqual(working["base"], 2200, delta=200)
        self.assertAlmostEqual(working["candidate"] - working["base"], 2000, delta=1)

    def test_a_loop_may_end_in_a_tail_call(self) -> None:
        self.weir(0, "counts", "direct", "direct.json", "--update", "--",
                  "--benchmark_filter=tail_call")
        [loops] = json.loads((self.folder / "direct.json").read_text())["builds"].values()
        [loop] = loops.values()
        self.assertEqual(loop["allocations"], 1)
        self.assertAlmostEqual(loop["instructions"], 2200, delta=200)

    def test_work_after_a_missed_return_stays_in_its_function(self) -> None:
        # The counter regresses, whatever the times are.
        found = self.weir(1, "gate", "--base=cheap", "--candidate=dear", "--filter=working",
                          "--functions", "--max-pairs=12")
        [function] = found["diagnoses"][0]["functions"]
        self.assertEqual(function["name"], "work_after_a_call")
        self.assertAlmostEqual(function["candidate"] - function["base"], 2000, delta=1)

    def test_marks_enclose_their_path_alone(self) -> None:
        self.weir(0, "counts", "marked", "paths.json", "--update")
        paths = json.loads((self.folder / "paths.json").read_text())["builds"]["any"]
        once = paths["once"]["instructions"]
        self.assertAlmostEqual(once, 200, delta=150)
        self.assertAlmostEqual(paths["twice"]["instructions"], 2 * once, delta=0.1)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
