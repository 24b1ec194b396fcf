"""A small clinic's tables, and a plain count of who is unique once they are joined."""

import random
from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from itertools import combinations
from pathlib import Path

from support import read_rows, write_rows

CODES = ["flu", "gout", "rash", "cough", "burn", "sprain"]
ROLES = "id = 'pseudonymize'\nage = 'quasi'\nsex = 'quasi'\nmark = 'keep'\nentry = 'shift'\nmother = 'pseudonymize'\n"
VISIT_ROLES = {"patient": "pseudonymize", "mark": "keep", "seen": "shift", "code": "quasi", "age": "quasi"}


def clinic(count=60, seed=0):
    """Patients and their visits. `mark` ties a released row to its original."""
    rng, patients, visits = random.Random(seed), [], []
    for number in range(count):
        entry = date(2005, 1, 1) + timedelta(rng.randrange(4000))
        mother = f"zq0x{rng.randrange(count):03}" if number % 3 == 0 else ""
        age, sex = str(rng.randint(20, 80)), rng.choice("FM")
        patient = {"id": f"zq0x{number:03}", "age": age, "sex": sex, "mark": f"m{number}", "entry": str(entry)}
        patients.append(patient | {"mother": mother})
        for _ in range(rng.randrange(7)):
            seen = datetime(*entry.timetuple()[:3]) + timedelta(rng.randrange(900), 60 * rng.randrange(1440))
            visit = {"patient": patient["id"], "mark": f"v{len(visits)}", "seen": str(seen)}
            visits.append(visit | {"code": rng.choice(CODES), "age": age})
    return patients, visits


def clinic_plan(more="", events="", table="", anonymize="", tables=None, **roles):
    patients, visits = tables or clinic()
    write_rows("patients.csv", patients)
    write_rows("visits.csv", visits)
    columns = "".join(f"{name} = '{role}'\n" for name, role in (VISIT_ROLES | roles).items())
    Path("plan.toml").write_text(
        f"format = 1\n[table]\npath = 'patients.csv'\nperson = 'id'\nlinks = ['mother']\n{table}\n[columns]\n{ROLES}"
        f"[anonymize]\nk = 5\neffort = 'fast'\n{anonymize}\n"
        f"[events.visits]\npath = 'visits.csv'\nperson = 'patient'\n{events}\n[events.visits.columns]\n{columns}{more}"
    )
    return "plan.toml"


def released(folder="out"):
    return read_rows(f"{folder}/share/patients.csv"), read_rows(f"{folder}/share/visits.csv")


def unique_people(groups, events, most):
    """`groups` has each person's group, and `events` pairs of a person and an event."""
    own, members = defaultdict(set), defaultdict(list)
    for person, event in events:
        own[person].add(event)
    for person, group in groups.items():
        members[group].append(person)

    def is_unique(person):
        others = [own[other] for other in members[groups[person]] if other != person]
        known = (some for size in range(most + 1) for some in combinations(own[person], size))
        return any(not any(theirs.issuperset(some) for theirs in others) for some in known)

    return sum(map(is_unique, groups))


def unique_by_counts(groups, *tables):
    """Each of the `tables` has the person of each of its rows."""
    counts = [Counter(table) for table in tables]
    crowds = Counter((group, *(count[person] for count in counts)) for person, group in groups.items())
    return list(crowds.values()).count(1)
