"""`python tests/options_page.py` prints docs/options.md, from the declarations of the options."""

import re

from reticent.cli.flags import flags_of, is_required, options_of
from reticent.cli.verbs import VERBS
from reticent.core.messages import wording
from reticent.core.options import VerbOptions
from reticent.plans.options import EventsSection
from reticent.tables.options import ReadingOptions
from reticent.workflows.handover import registry

HEAD = """\
# Options

`make docs` writes this page from the declarations in each feature's `options.py`.

A flag is a keyword in Python: `--date-order` is `date_order`, `-o` is `output`, and `--no-formula-guard` is
`formula_guard=False`. The command line requires those marked with a dagger (†)."""
SHARED = ReadingOptions.model_fields.keys() | VerbOptions.model_fields.keys()


def table(header, rows):
    lines = [header, ["---"] * len(header), *([re.sub(r"([|<])", r"\\\1", cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def flags(declarations):
    rows = []
    for declared in sorted(declarations, key=lambda each: (not each.shown.is_positional, not is_required(each))):
        names = [declared.metavar] if declared.shown.is_positional else flags_of(declared)
        name = ", ".join(f"`{name}`" for name in names) + (" †" if is_required(declared) else "")
        rows.append([name, declared.expected, declared.help])
    return table(["Option", "Value", "Meaning"], rows)


def keys(options):
    own = [declared for name, declared in options.declarations().items() if name not in SHARED]
    rows = [[f"`{d.name}`" + (" †" if d.field.is_required() else ""), d.expected, d.help] for d in own]
    return table(["Key", "Value", "Meaning"], sorted(rows, key=lambda row: "†" not in row[0]))


def page():
    with wording(is_shell=True):
        parts = [HEAD, "## Every verb", flags(VerbOptions.declarations().values())]
        parts += ["`--json` prints [one object](reference.md#json).", "## Reading a table"]
        parts += ["Each is [detected](tables.md) unless given.", flags(ReadingOptions.declarations().values())]
        for verb, (summary, _) in VERBS.items():
            own = [declared for name, declared in options_of(verb).declarations().items() if name not in SHARED]
            parts += [f"## {verb}", summary, flags(own)]
    parts += ["## Plans", "`[table]` takes the reading options too. A section needs its keys with a dagger."]
    for section, options in registry.sections().items():
        with wording(plan_keys={name: name for name in options.model_fields}):
            parts += [f"### [{section}]", keys(options)]
    with wording(plan_keys={name: name for name in EventsSection.model_fields}):
        parts += ["### [events.NAME]", "It takes the reading options too.", keys(EventsSection)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    print(page(), end="")
