"""Who is unique once the tables are joined. All is counted on the released text, as a recipient would count it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reticent.core.arrays import Ints, Mask
from reticent.core.parallel import in_threads
from reticent.people.measures.exposure import combine

_TRIES_IN_ALL, _LEAST_TRIES = 2 * 10**9, 50_000  # sets of events, for everybody together and for one person
_PEOPLE_AT_ONCE = 1000


@dataclass(frozen=True)
class KnownEvents:
    """One table's rows, as an outsider could know them."""

    people: Ints  # the row of the table of people for each
    kinds: Ints  # equal for the rows that look alike, and numbered from 0


@dataclass(frozen=True)
class JoinedRisk:
    people: int
    unique: tuple[int, int, int]  # with one event, with two and with three
    unsettled: int  # of those, the people who count as unique because their search was cut
    unique_by_counts: int

    def figures(self) -> dict[str, int]:
        one, two, three = self.unique
        return {
            "people": self.people,
            "unique_with_one_event": one,
            "unique_with_two_events": two,
            "unique_with_three_events": three,
            "unique_with_event_counts": self.unique_by_counts,
            "unsettled_people": self.unsettled,
        }


def joined_risk(groups: Ints, tables: Sequence[KnownEvents], jobs: int | None = None) -> JoinedRisk:
    """`groups` has each person's group of equal quasi-identifiers."""
    people, events = _distinct_pairs(groups, tables)
    is_unique = _unique_with_one(groups, people, events)
    fewest = _fewest_events(groups, people, events, ~is_unique, jobs)
    one = int(is_unique.sum())
    two, three = (one + int(((fewest != 0) & (abs(fewest) <= size)).sum()) for size in (2, 3))
    by_counts = combine([groups, *(np.bincount(table.people, minlength=len(groups)) for table in tables)])
    return JoinedRisk(len(groups), (one, two, three), int((fewest < 0).sum()), int((np.bincount(by_counts) == 1).sum()))


def unique_with_one_event(groups: Ints, tables: Sequence[KnownEvents]) -> int:
    return int(_unique_with_one(groups, *_distinct_pairs(groups, tables)).sum())


def _distinct_pairs(groups: Ints, tables: Sequence[KnownEvents]) -> tuple[Ints, Ints]:
    """Each person with each of their events once. The same event in another group or table gets another number."""
    keys, count = [np.zeros(0, np.int64)], 0
    for table in (table for table in tables if len(table.people)):
        events = combine([groups[table.people], table.kinds]) + count
        count = int(events.max()) + 1
        keys.append(events * len(groups) + table.people)
    ordered = np.concatenate(keys)
    ordered.sort()
    ordered = ordered[np.diff(ordered, prepend=-1) != 0]
    return ordered % len(groups), ordered // len(groups)


def _unique_with_one(groups: Ints, people: Ints, events: Ints) -> Mask:
    is_unique = np.asarray(np.bincount(groups)[groups] == 1)
    is_unique[people[np.bincount(events)[events] == 1]] = True
    return is_unique


def _fewest_events(groups: Ints, people: Ints, events: Ints, is_asked: Mask, jobs: int | None) -> Ints:
    found, sizes, holders = np.zeros(len(groups), np.int64), np.bincount(groups)[groups], np.bincount(events)[events]
    is_telling = (holders > 1) & (holders < sizes[people])  # an event of the whole group rules nobody out
    people, events, holders = people[is_telling], events[is_telling], holders[is_telling]
    asked = np.flatnonzero(is_asked & (np.bincount(people, minlength=len(groups)) > 1))
    if not len(asked):
        return found
    from reticent.people.events.combinations import Holdings, fewest_events  # Numba is slow to import

    events = combine([holders, events])
    in_order, places = np.argsort(groups, kind="stable"), np.zeros(len(groups), np.int64)
    places[in_order] = np.arange(len(groups)) - groups[in_order].searchsorted(groups[in_order])
    words, counts = -(-sizes // 64), np.bincount(events)
    event_words = np.zeros(len(counts), np.int64)
    event_words[events] = words[people]
    event_words[counts < event_words] = 0  # so the bits take no more room than the lists of holders
    bit_starts = np.where(event_words > 0, event_words.cumsum() - event_words, -1)
    bits, has_bits = np.zeros(event_words.sum(), np.uint64), bit_starts[events] >= 0
    members = places[people[has_bits]]
    np.bitwise_or.at(bits, bit_starts[events[has_bits]] + members // 64, np.uint64(1) << (members % 64).astype("u8"))
    held = Holdings(
        person_starts=np.concatenate([[0], np.bincount(people, minlength=len(groups)).cumsum()]),
        events=np.sort(people * len(counts) + events) % len(counts),
        event_starts=np.concatenate([[0], counts.cumsum()]),
        holders=np.sort(events * len(groups) + people) % len(groups),
        bit_starts=bit_starts,
        bits=bits,
        places=places,
        words=words,
    )
    most_tries = max(_LEAST_TRIES, _TRIES_IN_ALL // len(asked))
    pieces = np.array_split(asked, -(-len(asked) // _PEOPLE_AT_ONCE))
    in_threads(lambda some: fewest_events(held, some, most_tries, np.zeros(3, np.int64), found), pieces, jobs)
    return found
