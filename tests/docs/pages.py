"""Reads the manual's Markdown: its fenced blocks, commands, links and headings."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Block:
    language: str
    first_line: int
    lines: list[str]

    def weir_commands(self) -> Iterator[tuple[int, str]]:
        """Each line that starts with `weir `, with those that continue it, and its number."""
        numbered = enumerate(self.lines, self.first_line)
        for number, line in numbered:
            command = line.strip().removeprefix("$ ")
            while command.endswith("\\"):
                command = command[:-1] + next(numbered, (0, ""))[1].strip()
            if command.startswith("weir "):
                yield number, command

    def is_excerpt_of(self, source: str) -> bool:
        """Whole lines in a row. Only their common indentation may differ."""
        wanted = textwrap.dedent("\n".join(self.lines))
        lines = source.splitlines()
        return any(
            textwrap.dedent("\n".join(lines[start:start + len(self.lines)])) == wanted
            for start in range(len(lines))
        )


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.blocks: list[Block] = []
        self.prose: list[tuple[int, str]] = []
        fence = ""
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if fence and line.strip() == fence:
                fence = ""
            elif fence:
                self.blocks[-1].lines.append(line)
            elif opening := re.fullmatch(r"\s*(`{3,})\s*([^`\s]*)[^`]*", line):
                fence = opening[1]
                self.blocks.append(Block(opening[2], number + 1, []))
            else:
                self.prose.append((number, line))
        if fence:
            raise ValueError(f"{path}:{self.blocks[-1].first_line}: this block never ends")

    def blocks_in(self, language: str) -> list[Block]:
        return [block for block in self.blocks if block.language == language]

    def relative_links(self) -> Iterator[tuple[int, str]]:
        link = r'\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]:\s+(\S+)|(?:src|href)="([^"]+)"'
        for number, line in self.prose:
            for groups in re.findall(link, re.sub(r"`[^`]*`", "", line)):
                target = "".join(groups)
                if not re.match(r"[a-z]+:", target):
                    yield number, target

    def anchors(self) -> set[str]:
        """The names that GitHub gives the headings."""
        names = Counter(
            re.sub(r"[^\w\- ]", "", heading[1].strip().lower()).replace(" ", "-")
            for _, line in self.prose
            if (heading := re.match(r"#+ (.*)", line))
        )
        return {f"{name}-{i}" if i else name for name in names for i in range(names[name])}
