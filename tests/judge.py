"""Weka as a judge: it is run as a program, and its printed models are read."""

import random
import re
import shutil
import subprocess
from pathlib import Path

from support import need

WEKA, EXAMPLES = "/usr/share/java/weka.jar", Path("/usr/share/doc/weka/examples")
_DRIVER = Path(__file__).with_name("Judge.java")


def weka(jobs):
    """The output for each job, which is a classifier's name and options. One JVM runs them all."""
    need(shutil.which("javac") or "/usr/bin/javac", "a JDK")
    lines = "\n".join("\t".join(map(str, job)) for job in jobs)
    command = ["java", "-Xss64m", "-XX:TieredStopAtLevel=1", "-cp", need(WEKA, "Weka"), _DRIVER]
    outputs = subprocess.run(command, input=lines, capture_output=True, text=True, check=True).stdout.split("\f")
    assert len(outputs) == len(jobs) + 1
    return outputs[:-1]


def accuracy_in(output):
    """The last one printed: of cross-validation if there was any."""
    return float(re.findall(r"Correctly Classified Instances +[\d.]+ +([\d.]+) +%", output)[-1]) / 100


def kappa_in(output):
    return float(re.findall(r"Kappa statistic +(\S+)", output)[-1])


def _test(text):
    return re.fullmatch(r"(.+?) (<=|>|=|!=) (.+)", text).groups()


def j48_leaves(output):
    """For each leaf in order: the tests on its path, its class and its weight."""
    leaves, path = [], []
    for line in re.search(r"-{18}\n+(.*?)\n\nNumber of Leaves", output, re.DOTALL)[1].splitlines():
        depth = len(re.match(r"(?:\|   )*", line)[0]) // 4
        test, label, weight = re.fullmatch(r"(.*?)(?:: (.*) \(([\d.E]+)(?:/[\d.E]+)?\))?", line[4 * depth :]).groups()
        path[depth:] = [_test(test)] if test else []
        if label:
            leaves.append((list(path), label, float(weight)))
    return leaves


def part_rules(output):
    rules = []
    for text in re.search(r"-{18}\n+(.*?)\n\nNumber of Rules", output, re.DOTALL)[1].split("\n\n"):
        tests, label, weight = re.fullmatch(r"(.*): (.*) \(([\d.E]+)(?:/[\d.E]+)?\)", text, re.DOTALL).groups()
        rules.append(([_test(test) for test in tests.split(" AND\n") if test], label, float(weight)))
    return rules


def declared_values(path):
    """Of each nominal attribute in an ARFF file."""
    found = re.findall(r"(?im)^\s*@attribute\s+('[^']*'|\S+)\s*\{(.*)\}", Path(path).read_text())
    return {name.strip("'"): [v.strip().strip("'") for v in values.split(",")] for name, values in found}


def region(tests, domains):
    """What some tests leave of each column, so that two spellings of a rule compare equal."""
    left = {}
    for column, op, value in tests:
        if column in domains:
            named = set(value) if op == "in" else {value}
            allowed = left.get(column, set(domains[column]))
            left[column] = allowed - named if op == "!=" else allowed & named
        else:
            low, high = left.get(column, (-1e300, 1e300))
            bound = round(float(value), 6)
            left[column] = (low, min(high, bound)) if op == "<=" else (max(low, bound), high)
    return left


def differences(theirs, ours, domains):
    """The places at which Weka's leaves or rules are not the entries of our `rules`."""
    found = [] if len(theirs) == len(ours) else [f"{len(theirs)} rules against our {len(ours)}"]
    for (tests, label, weight), rule in zip(theirs, ours, strict=False):
        own = region([(c["column"], c["op"], c["value"]) for c in rule["conditions"]], domains)
        if (region(tests, domains), label) != (own, rule["label"]) or abs(weight - rule["weight"]) > 0.0051:
            found.append(f"{tests}: {label} ({weight}) against {rule['text']} ({rule['weight']})")
    return found


def random_table(path, seed):
    """An ARFF file with gaps, ties, twin columns, unused values and nearly unique categories."""
    rng = random.Random(seed)
    rows, classes = rng.choice([12, 40, 150, 400, 900]), rng.choice([2, 2, 3, 5])
    header, columns = [], []
    for place in range(rng.randint(1, 7)):
        size, gaps = rng.choice([2, 2, 3, 5, 9, 60, rows]), rng.choice([0, 0, 0.05, 0.4])
        cells = [None if rng.random() < gaps else rng.randrange(size) for _ in range(rows)]
        if columns and rng.random() < 0.15:
            size, cells, _ = columns[-1]
        is_number = rng.random() < 0.5
        values = ",".join(f"v{code}" for code in rng.sample(range(size + 1), size + 1)[: size + 1])
        header.append(f"@attribute c{place} " + ("numeric" if is_number else f"{{{values}}}"))
        columns.append((size, cells, is_number))
    lines, noise = [], rng.choice([0, 0.1, 0.3])
    for row in range(rows):
        signal = sum(3 * (cells[row] or 0) // size for size, cells, _ in columns[:3])
        label = row if row < 2 else rng.randrange(classes) if rng.random() < noise else signal % classes
        texts = [
            "?" if cells[row] is None else cells[row] / 4 - 1 if is_number else f"v{cells[row]}"
            for _, cells, is_number in columns
        ]
        lines.append(",".join(map(str, [*texts, f"k{label}"])))
    labels = ",".join(f"k{label}" for label in rng.sample(range(classes), classes))
    Path(path).write_text(
        "\n".join(["@relation random", *header, f"@attribute class {{{labels}}}", "@data", *lines, ""])
    )
    return Path(path)
