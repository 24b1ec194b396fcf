import re
import shlex
from pathlib import Path

from support import ROOT, as_json, read_rows, smallest_group

import reticent

PAGES = {path.stem: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}


def run_commands(page, cli):
    text = PAGES[page].replace("\\\n", "").replace("$T", "reticent-demo/generated-patients.csv")
    for name, content in re.findall(r"```\w+ title=(\S+)\n(.*?)```", text, re.DOTALL):
        Path(name).write_text(content)
    commands = re.findall(r"^reticent .*", text, re.MULTILINE)
    assert len(commands) > 8
    for command in commands:
        outcome = cli(*shlex.split(command)[1:])
        assert outcome.code == 0, (command, outcome.err)


def test_the_tutorial_and_the_examples_run(cli):
    run_commands("tutorial", cli)
    assert len(read_rows("november/share/release.csv")) == 2999
    assert as_json(cli("verify", "reticent-demo", "--json"))["figures"]["k"] >= 5
    assert "The table is generated" in Path("reticent-demo/private/report.html").read_text(encoding="utf-8")
    assert cli("demo").code == 2

    run_commands("README", cli)
    assert smallest_group(read_rows("release.csv"), ["postcode", "birth_date", "sex", "education"]) >= 5
    shared = {}
    for page in ("README", "models", "forgetting", "rules", "hiding", "clusters"):
        for example in re.findall(r"```python\n(.*?)```", PAGES[page], re.DOTALL):
            exec(example, shared)
    assert reticent.risk("release.parquet", quasi="postcode,birth_date,sex").figures["k"] >= 5
