import re
import shlex

from support import ROOT, read_rows, smallest_group

import reticent

README = (ROOT / "README.md").read_text(encoding="utf-8")
MANUAL = "".join(
    (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8") for page in ("models", "rules", "hiding", "clusters")
)


def test_the_examples_run(cli):
    reticent.demo()
    shared = {}
    commands = re.findall(r"^reticent .*", README.replace("\\\n", ""), re.MULTILINE)
    assert {cli(*shlex.split(command)[1:]).code for command in commands} == {0}
    assert smallest_group(read_rows("release.csv"), ["postcode", "birth_date", "sex", "education"]) >= 5
    exec(re.search(r"```python\n(.*?)```", README, re.DOTALL)[1], {})
    assert reticent.risk("release.parquet", quasi="postcode,birth_date,sex").figures["k"] >= 5
    for example in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL):
        exec(example, shared)
