"""A recipient who decodes a release in plain Python and asks Weka what it teaches. It shares nothing with us."""

import random
import re
from pathlib import Path

from judge import accuracy_in, weka


def decoded(rows, original, numbers, hierarchies=None, seed=0):
    """Ranges as midpoints, and sets, labels and stars as a random member. Only the original's columns are kept."""
    rng, names = random.Random(seed), [name for name in original[0] if name in rows[0]]
    values = {name: sorted({row[name] for row in original} - {""}) for name in names}

    def plain(name, cell):
        if name in numbers:
            return str(sum(map(float, cell[1:-1].split(", "))) / 2) if cell.startswith("[") else cell.strip("*")
        if cell.startswith("{"):
            return rng.choice(cell[1:-1].split("|"))
        if cell in values[name] or not cell:
            return cell
        paths = (hierarchies or {}).get(name, {})
        return rng.choice([value for value in values[name] if cell == "*" or cell in paths[value]])

    return [{name: plain(name, row[name]) for name in names} for row in rows]


def covered(rule, rows):
    """The rows that meet a rule's conditions, and its class."""
    conditions, label = re.fullmatch(r'IF (.*) THEN "?(.*?)"?', rule).groups()
    for name, op, value in (test.split(" ") for test in conditions.split(" AND ")):
        holds = {"=": str.__eq__, ">": lambda a, b: float(a) > float(b), "<=": lambda a, b: float(a) <= float(b)}[op]
        rows = [row for row in rows if row[name] and holds(row[name], value)]
    return rows, label


def still_predicted(rules, lessons, original, target, numbers, folder=Path()):
    """For each rule, the most that J48 or PART, trained on `lessons`, gets right of the rule's own rows."""
    names = [*(name for name in lessons[0] if name != target), target]
    kinds = {n: "{" + ",".join(sorted({f"'{row[n]}'" for row in original if row[n]})) + "}" for n in names}
    head = "@relation r\n" + "".join(f"@attribute {n} {'numeric' if n in numbers else kinds[n]}\n" for n in names)

    def arff(name, rows):
        lines = (",".join(f"'{row[n]}'" if row[n] else "?" for n in names) for row in rows)
        (folder / name).write_text(f"{head}@data\n" + "\n".join(lines))
        return (folder / name).resolve()

    training, jobs = arff("lessons.arff", lessons), []
    for place, (rows, label) in enumerate(covered(rule, original) for rule in rules):
        test = arff(f"rule{place}.arff", [row for row in rows if row[target] == label])
        jobs += [[name, "-t", training, "-T", test, "-o"] for name in ("trees.J48", "rules.PART")]
    shares = list(map(accuracy_in, weka(jobs)))
    return [max(shares[place : place + 2]) for place in range(0, len(shares), 2)]
