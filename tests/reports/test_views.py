import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from support import people, write_rows

import reticent
from reticent.workflows.sample import generated_patients

NASTY = "<script>x</script>[red]$a^$\x1b[2J板"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("src", "href", "xlink:href")]

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("verb", [["risk"], ["anonymize", "--k", 3, "-o", "out.csv", "--effort", "fast"]])
def test_markup_and_control_characters_stay_text(cli, verb):
    write_rows("in.csv", [{NASTY: NASTY + row["illness"], "age": row["age"]} for row in people()])
    outcome = cli(verb[0], "in.csv", *verb[1:], "--quasi", f"{NASTY},age", "--report", "report.html")
    page, shown = Page("report.html"), NASTY.replace("\x1b", "\\x1b")
    assert outcome.code == 0
    assert "script" not in page.tags
    for text in (outcome.out, page.text, cli("risk", "in.csv", "--quasi", "nothing").err):
        assert shown in text
        assert "\x1b" not in text


def test_the_report_is_whole_by_itself_and_names_nobody():
    table = generated_patients(400)
    options = {"drop": "name,email", "pseudonymize": "patient_id", "key": "my.key", "seed": 987654321, "effort": "fast"}
    reticent.anonymize(table, quasi="postcode,birth_date,sex", k=5, report="report.html", **options)
    page = Page("report.html")
    assert page.tags.count("svg") == 5
    assert all(link.startswith("#") for link in page.links)
    for heading in ("What was checked", "Loss per column", "before and after", "read off a group", "Two releases"):
        assert heading in page.text
    secrets = [*table["name"], *table["patient_id"], *table["email"].drop_nulls(), "987654321"]
    assert not [secret for secret in secrets if secret in page.text]
    assert not re.search(r"\bsafe\b|(?<!-)\banonymous|GDPR", page.text)
