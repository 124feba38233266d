"""Holds README.md and docs/*.md to the product. docs/development.md has the rules."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from collections.abc import Callable, Iterator
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from pages import Page

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = os.environ.get("WEIR_PROGRAM_DIR", str(ROOT / "build/bin"))
Faults = Iterator[tuple[int, str]]


def stray_excerpts(page: Page) -> Faults:
    sources = [path.read_text(encoding="utf-8") for path in ROOT.glob("engine/examples/*.cc")]
    for block in page.blocks_in("cpp"):
        if not any(block.is_excerpt_of(source) for source in sources):
            yield block.first_line, "this is no excerpt of a file in engine/examples"


def run(words: list[str], folder: str, **variables: str) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "PATH": PROGRAMS + os.pathsep + os.environ["PATH"], **variables}
    return subprocess.run(words, cwd=folder, env=environment, stdin=subprocess.DEVNULL,
                          capture_output=True, encoding="utf-8", timeout=300, check=False)


def failing_commands(page: Page) -> Faults:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "docs/examples", folder, dirs_exist_ok=True)
        for block in page.blocks_in("sh"):
            for number, command in block.weir_commands():
                stated = re.search(r"# exits (\d+)", command)
                result = run(["bash", "-o", "pipefail", "-c", command], folder)
                if result.returncode != (int(stated[1]) if stated else 0):
                    yield number, f"{command}: exited {result.returncode}: {result.stderr}"


def unparsed_commands(page: Page) -> Faults:
    with tempfile.TemporaryDirectory() as folder:
        for block in page.blocks_in("text"):
            for number, command in block.weir_commands():
                words = shlex.split(command, comments=True)
                words = list(takewhile(lambda word: not re.match(r"\d?[<>]|[|&;]", word), words))
                if any(re.search(r"\$[\w{(]", word) for word in words):
                    continue  # Only the shell knows the value.
                result = run(words, folder, WEIR_PARSE_ONLY="1")
                if result.returncode != 0:
                    yield number, f"{command}: {result.stderr}"


def broken_links(page: Page) -> Faults:
    for number, link in page.relative_links():
        name, _, anchor = unquote(link).partition("#")
        target = page.path.parent / name if name else page.path
        if not target.exists():
            yield number, f"{link}: there is no such file"
        elif anchor and target.suffix == ".md" and anchor not in Page(target).anchors():
            yield number, f"{link}: there is no such heading"


class ManualTest(unittest.TestCase):
    def check(self, find: Callable[[Page], Faults], sample: str, faulty_lines: list[int]) -> None:
        """`find` must see the faults in `sample`, and none in the manual."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "sample.md")
            path.write_text(sample, encoding="utf-8")
            self.assertEqual([number for number, _ in find(Page(path))], faulty_lines)
        paths = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
        self.assertTrue(paths)
        faults = [f"{path.relative_to(ROOT)}:{number}: {fault}"
                  for path in paths for number, fault in find(Page(path))]
        if faults:
            self.fail("\n" + "\n".join(faults))


class Excerpts(ManualTest):
    def test_code_comes_from_the_examples(self) -> None:
        self.check(stray_excerpts, "```cpp\n}\n```\n```cpp\nint made_up;\n```\n", [5])


class Commands(ManualTest):
    def test_commands_exit_as_stated(self) -> None:
        sample = "```sh\nweir --help\nweir nonsense\nweir nonsense # exits 2\n```\n"
        self.check(failing_commands, sample, [3])

    def test_slow_commands_parse(self) -> None:
        sample = "```text\nweir run --suite full > out\nweir run \\\n  --nonsense\n```\n"
        self.check(unparsed_commands, sample, [3])


class Links(ManualTest):
    def test_relative_links_resolve(self) -> None:
        sample = "# A `b`, c\n[x](sample.md#a-b-c)\n[x](#d)\n![x](gone.svg)\n"
        self.check(broken_links, sample, [3, 4])


if __name__ == "__main__":
    unittest.main()
