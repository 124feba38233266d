"""Shows on small repositories that the layout check fails when it should, and only then."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECK = Path(__file__).resolve().parents[3] / "tools/scripts/check_layout.py"


def faults_of(files: dict[str, str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        for name, text in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text)
        result = subprocess.run([sys.executable, CHECK, folder], capture_output=True, text=True)
    assert result.returncode == (1 if result.stderr else 0), result
    return result.stderr


class Layout(unittest.TestCase):
    def test_a_public_header_may_lie_between_two_internal_folders(self) -> None:
        self.assertEqual("", faults_of({
            "engine/include/weir/internal/spill/tiers.h": '#include "weir/queue.h"',
            "engine/include/weir/queue.h": '#include "weir/internal/chain/core.h"',
            "engine/include/weir/internal/chain/core.h": '#include "weir/options.h"',
            "engine/include/weir/options.h": "#include <vector>",
        }))

    def test_two_folders_may_not_include_each_other(self) -> None:
        faults = faults_of({
            "engine/include/weir/internal/a/one.h": '#include "weir/internal/b/two.h"',
            "engine/include/weir/internal/a/two.h": "",
            "engine/include/weir/internal/b/one.h": '#include "../a/two.h"',
            "engine/include/weir/internal/b/two.h": "",
        })
        self.assertIn("cycle", faults)
        self.assertIn("b/one.h includes engine/include/weir/internal/a/two.h", faults)

    def test_a_layer_may_not_include_a_later_one(self) -> None:
        self.assertIn("tools/weir/formats may not depend on tools/weir/report", faults_of({
            "tools/weir/formats/read.cc": '#include "tools/weir/report/page.h"',
            "tools/weir/report/page.h": "",
        }))

    def test_a_command_may_include_its_own_files_and_a_layer_but_no_other_command(self) -> None:
        files = {
            "tools/weir/commands/gate/command.cc":
                '#include "calibrate.h"\n#include "tools/weir/regress/pairs.h"',
            "tools/weir/commands/gate/calibrate.h": "",
            "tools/weir/regress/pairs.h": "",
            "tools/weir/main.cc": '#include "tools/weir/commands/gate/calibrate.h"',
        }
        self.assertEqual("", faults_of(files))
        files["tools/weir/commands/bisect/command.cc"] = '#include "../gate/calibrate.h"'
        self.assertIn("one command may not depend on another", faults_of(files))

    def test_a_file_may_have_500_kb_and_no_more(self) -> None:
        self.assertEqual("", faults_of({"results.json": "x" * 500_000}))
        self.assertIn("results.json has 500,001 bytes", faults_of({"results.json": "x" * 500_001}))


if __name__ == "__main__":
    unittest.main()
