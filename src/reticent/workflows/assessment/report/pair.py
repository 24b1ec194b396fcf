"""The part of an assessment that lays two releases side by side."""

from reticent.core import counted, percent, quoted
from reticent.core.findings import Answer, Findings, Section
from reticent.workflows.assessment.report.answers import NO_SIGN, UNKNOWN, YES
from reticent.workflows.assessment.risks.pair import PairRisk

_LIMIT = (
    "The two releases were compared by their quasi-identifiers alone, for the people of the original. Somebody who has "
    "left that counts only where the rows are tied by an id or a series. The other figures are of the later release."
)


def add_pair(findings: Findings, pair: PairRisk, earlier: str) -> None:
    exposed = f"{counted(pair.exposed_people, 'person', 'people')} ({percent(pair.exposed_people / pair.people)})"
    if not pair.is_exact:
        exposed = f"an estimated {exposed}"
    lead = f"Beside {earlier}, this release leaves {exposed} under k = {pair.k}, and {pair.unique_people:,} unique."
    sentences = [f"The fewest people with the same cells in both are {pair.history_k:,}."]
    for name, people in pair.disclosed_people.items():
        if people:
            sentences.append(f"The pair gives away the {quoted(name)} of {people:,} ({percent(people / pair.people)}).")
    if not pair.is_exact:
        sentences.append(
            "Not every row could be tied to its person, so each of the others got the narrowest group that fits. That "
            "can be far off either way, above all where people have joined, left or changed."
        )
    is_exposed = bool(pair.exposed_people or pair.unique_people or any(pair.disclosed_people.values()))
    word, tone = (YES, "bad") if is_exposed else (NO_SIGN, "good") if pair.is_exact else (UNKNOWN, "neutral")
    answer = Answer("Does the pair expose people?", word, " ".join([lead, *sentences]), tone)
    section = Section("Beside the earlier release", [answer])
    findings.verdict = f"{lead} {findings.verdict}"
    findings.tone = "bad" if is_exposed else findings.tone
    findings.figures["pair"] = pair.figures()
    findings.cover.insert(0, section)
    findings.summary.insert(0, section)
    findings.limits = [_LIMIT, *findings.limits[1:]]
