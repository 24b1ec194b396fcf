"""Find the people who are the only one in their group to have some two, or some three, of their events."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Ints
from reticent.core.jit import inlined, kernel


class Holdings(NamedTuple):
    """Who has which event. Each group has events of its own, and the rarest have the lowest numbers."""

    person_starts: Ints
    events: Ints  # of each person in turn, in rising order
    event_starts: Ints
    holders: Ints  # of each event in turn
    bit_starts: Ints  # of each event's bits, or -1 for one that is too rare to be worth them
    bits: NDArray[np.uint64]  # a bit for each member of the event's group
    places: Ints  # of each person in their group
    words: Ints  # of each person's group


@inlined
def _has(held: Holdings, person: int, event: int) -> bool:
    low, high = held.person_starts[person], held.person_starts[person + 1]
    end = high
    while low < high:
        middle = (low + high) // 2
        if held.events[middle] < event:
            low = middle + 1
        else:
            high = middle
    return bool(low < end and held.events[low] == event)


@inlined
def _another_has(held: Holdings, person: int, events: Ints, start: int, end: int) -> bool:
    """All of `events[start:end]`. If the first has bits, so have the others, which are no rarer."""
    rarest = events[start]
    if held.bit_starts[rarest] >= 0:
        for word in range(held.words[person]):
            others = held.bits[held.bit_starts[rarest] + word]
            if word == held.places[person] // 64:
                others &= ~(np.uint64(1) << np.uint64(held.places[person] % 64))
            at = start + 1
            while others and at < end:
                others &= held.bits[held.bit_starts[events[at]] + word]
                at += 1
            if others:
                return True
        return False
    for place in range(held.event_starts[rarest], held.event_starts[rarest + 1]):
        other, at = held.holders[place], start + 1
        if other != person:
            while at < end and _has(held, other, events[at]):
                at += 1
            if at == end:
                return True
    return False


@kernel
def fewest_events(held: Holdings, people: Ints, most_tries: int, chosen: Ints, found: Ints) -> None:
    """Sets `found` to 2 or 3 where so many events single a person out, and to -2 or -3 where that search was cut."""
    for person in people:
        start, end = held.person_starts[person], held.person_starts[person + 1]
        if end - start < 2 or _another_has(held, person, held.events, start, end):
            continue
        tries = 0
        for size in range(2, 4):
            for second in range(start + 1, end):
                for first in range(start, second):
                    chosen[0], chosen[1] = held.events[first], held.events[second]
                    for third in range(second + 1, end if size == 3 else second + 2):
                        chosen[2] = held.events[min(third, end - 1)]
                        tries += 1
                        if not _another_has(held, person, chosen, 0, size):
                            found[person] = size
                            break
                    if not found[person] and tries > most_tries:
                        found[person] = -size
                    if found[person]:
                        break
                if found[person]:
                    break
            if found[person]:
                break
