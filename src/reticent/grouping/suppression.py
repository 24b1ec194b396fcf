"""Put units into classes of at least k, so that few cells must be blanked.

This is facility location with a least size, solved by Lagrangian relaxation. Each kind of unit makes a bid, and a class
would open if k of its members bid more than it costs them. Bids rise for the kinds that no class takes, and fall for
those that several take. The classes that would most steadily open are then opened, each with k units, and the bidding
goes on for the rest. A unit that is still free in the end joins the open class that costs it least.
"""

from typing import NamedTuple

import numpy as np

from reticent.core import progress
from reticent.core.arrays import Floats, Ints
from reticent.core.jit import borrowed, helper, kernel
from reticent.core.parallel import in_threads
from reticent.grouping.blocks import cut
from reticent.grouping.patterns import Kinds, Patterns, patterns_of
from reticent.grouping.space import first_equals

MOST_COLUMNS = 10  # each one more doubles the number of patterns
_BLOCK_WORK = 2**23  # kinds times patterns of blanks
_FIRST_STEP, _LAST_STEP = 0.15, 0.03  # of a bid, in units of its kind's scale
_MOST_ROUNDS, _LEAST_OPENED, _FULL_LOOK_EVERY = 200, 5, 8
_LOSS_ALLOWED = 0.3  # a class may open that misses paying its way by this much of a cell


class Bidding(NamedTuple):
    first_steps: int
    steps: int  # in each later round
    share: float  # of the classes that would open, those that are opened in one round
    slack: float  # in cells: how much more than its cheapest class a kind may pay


BIDDINGS = {"fast": Bidding(30, 8, 0.4, 2), "normal": Bidding(100, 12, 0.1, 2), "best": Bidding(300, 24, 0.03, 3)}


class Auction(NamedTuple):
    """The first four have an entry for each kind."""

    free: Ints  # its units that no open class needs
    bids: Floats
    home: Ints  # its cheapest open class, or -1
    home_cost: Floats
    gains: Floats  # for each class: its members' bids less their costs. Minus infinity once it is open, or can't fill
    picked: Ints  # the kinds of the k units that gain most in the class at hand
    margins: Floats  # and what they gain


def fewest_blanks(codes: Ints, prices: Floats, k: int, effort: str, rng: np.random.Generator, jobs: int | None) -> Ints:
    """Each unit's class. `codes` and `prices` are as in `Kinds`, but for each unit."""
    progress.current().step("Choosing the cells to suppress")
    examples, kind_of = np.unique(first_equals([*codes, prices.sum(axis=0)]), return_inverse=True)
    kinds = Kinds(codes[:, examples], prices[:, examples], np.bincount(kind_of))
    points, most = kinds.codes.T.astype(np.float32), max(_BLOCK_WORK >> len(codes), 2 * k)
    blocks = cut(points, np.arange(len(points)), kinds.prices.mean(axis=1), most, k, rng)

    def solve(task: tuple[Ints, np.random.Generator]) -> tuple[Ints, Ints]:
        block, stream = task
        own = Kinds(kinds.codes[:, block], kinds.prices[:, block], kinds.counts[block])
        return _solved(own, k, BIDDINGS[effort], stream)

    solutions = in_threads(solve, zip(blocks, rng.spawn(len(blocks)), strict=True), jobs)
    seated, classes, offset = [], [], 0
    for block, (own, local) in zip(blocks, solutions, strict=True):
        seated.append(block[own])
        classes.append(offset + local)
        offset += int(local.max()) + 1
    # Equal units take their kind's seats at random, so that the blanks say nothing of the order of the rows.
    shuffled, labels = rng.permutation(len(kind_of)), np.zeros(len(kind_of), np.int64)
    seats = np.concatenate(classes)[np.argsort(np.concatenate(seated), kind="stable")]
    labels[shuffled[np.argsort(kind_of[shuffled], kind="stable")]] = seats
    return np.unique(labels, return_inverse=True)[1]


def _solved(kinds: Kinds, k: int, bidding: Bidding, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """A seat for each unit: its kind, and its class."""
    paid = kinds.prices[kinds.prices > 0]
    cell, count = float(np.median(paid)) if len(paid) else 1.0, len(kinds.counts)
    patterns, least = patterns_of(kinds, k, np.full(count, bidding.slack * cell), rng)
    scales, gains = np.maximum(least / 3, cell), np.zeros(len(patterns.starts) - 1)
    bids = least + 0.01 * scales * rng.random(count)  # so that ties fall one way or the other
    homes, picked = np.full(count, -1), np.zeros(k, np.int64)
    auction = Auction(kinds.counts.copy(), bids, homes, np.full(count, np.inf), gains, picked, np.zeros(k))
    waiting, seated, classes = np.arange(len(gains)), [], []
    steps = np.geomspace(_FIRST_STEP, _LAST_STEP, bidding.first_steps)
    for _ in range(_MOST_ROUNDS):
        wins = _bid(patterns, auction, waiting, steps, scales, bidding.steps)
        waiting = waiting[gains[waiting] > -np.inf]
        winners = waiting[wins[waiting] > 0]
        if not len(waiting) or (not len(winners) and (homes[auction.free > 0] >= 0).all()):
            break
        best = winners[np.lexsort((-gains[winners], -wins[winners]))]
        best = best[: max(_LEAST_OPENED, int(bidding.share * len(best)))]
        seats = np.full((len(best), k), -1)
        _open(patterns, auction, best, -_LOSS_ALLOWED * cell, seats)
        seated.append(seats[seats >= 0])
        classes.append(np.repeat(best[seats[:, 0] >= 0], k))
        steps = np.geomspace(2 * _LAST_STEP, _LAST_STEP, bidding.steps)
    seated.append(np.repeat(np.arange(count), auction.free))
    classes.append(homes[seated[-1]])
    return _with_homeless_placed(kinds, np.concatenate(seated), np.concatenate(classes), k)


def _bid(patterns: Patterns, auction: Auction, waiting: Ints, steps: Floats, scales: Floats, counted: int) -> Ints:
    """Move the bids. Gives for each class how often it would have opened in the last `counted` steps."""
    wins, taken, near = np.zeros(len(auction.gains), np.int64), np.zeros(len(scales), np.int64), waiting
    for done, step in enumerate(steps):
        is_full_look = done % _FULL_LOOK_EVERY == 0
        taken[:] = 0
        _appraise(patterns, auction, waiting if is_full_look else near, taken)
        if is_full_look:
            near = waiting[auction.gains[waiting] > -scales[patterns.kinds[patterns.starts[waiting]]]]
        untaken = (auction.free - taken) / np.maximum(auction.free, 1)
        np.minimum(auction.bids + step * scales * untaken.clip(min=-2), auction.home_cost, out=auction.bids)
        if done >= len(steps) - counted:
            wins[near] += auction.gains[near] > 0
    return wins


def _with_homeless_placed(kinds: Kinds, seated: Ints, classes: Ints, k: int) -> tuple[Ints, Ints]:
    """Units that fit no open class form one. If they are too few, each joins the class where that blanks least."""
    homeless = np.flatnonzero(classes < 0)
    for seat in homeless if len(homeless) < k else ():
        placed = np.flatnonzero(classes >= 0)
        placed = placed[np.argsort(classes[placed], kind="stable")]
        starts, members = np.flatnonzero(np.diff(classes[placed], prepend=-1)), seated[placed]
        low, high = (end.reduceat(kinds.codes[:, members], starts, axis=1) for end in (np.minimum, np.maximum))
        shown = np.where(low == high, np.add.reduceat(kinds.prices[:, members], starts, axis=1), 0)
        differs = (low != high) | (low != kinds.codes[:, [seated[seat]]])
        rises = (differs * (shown + kinds.prices[:, [seated[seat]]])).sum(axis=0)
        classes[seat] = classes[placed[starts[rises.argmin()]]]
    return seated, classes + 1


@helper
def _pick_best(patterns: Patterns, auction: Auction, pattern: int) -> float:
    """Note the k free units that gain most in a class, and give their gain. Minus infinity if there are too few."""
    picked, margins, found = auction.picked, auction.margins, 0
    k = len(picked)
    for entry in range(patterns.starts[pattern], patterns.starts[pattern + 1]):
        kind = patterns.kinds[entry]
        margin = auction.bids[kind] - patterns.costs[entry]
        for _ in range(auction.free[kind]):
            if found == k and margin <= margins[k - 1]:
                break
            found += found < k
            place = found - 1
            while place and margins[place - 1] < margin:
                margins[place], picked[place] = margins[place - 1], picked[place - 1]
                place -= 1
            margins[place], picked[place] = margin, kind
    total = 0.0
    for place in range(found):
        total += margins[place]
    return total if found == k else -np.inf


@kernel
def _appraise(patterns: Patterns, auction: Auction, chosen: Ints, taken: Ints) -> None:
    """Work out the gain of the `chosen` classes, and count for each kind the units that the gainful ones would take."""
    patterns, auction = borrowed((patterns, auction))
    k = len(auction.picked)
    for pattern in chosen:
        start, end = patterns.starts[pattern], patterns.starts[pattern + 1]
        gain, willing, free, nearest = 0.0, 0, 0, -np.inf
        for entry in range(start, end):
            kind = patterns.kinds[entry]
            margin = auction.bids[kind] - patterns.costs[entry]
            free += auction.free[kind]
            if margin > 0:
                gain += margin * auction.free[kind]
                willing += auction.free[kind]
            elif auction.free[kind] and margin > nearest:
                nearest = margin
        if free < k:
            gain = -np.inf
        elif willing >= k:
            for entry in range(start, end):
                kind = patterns.kinds[entry]
                if auction.bids[kind] > patterns.costs[entry]:
                    taken[kind] += auction.free[kind]
        else:
            gain += (k - willing) * nearest  # at most, which is enough to rule out nearly every class
            if gain > 0:
                gain = _pick_best(patterns, auction, pattern)
            for place in range(k if gain > 0 else 0):
                taken[auction.picked[place]] += 1
        auction.gains[pattern] = gain


@kernel
def _open(patterns: Patterns, auction: Auction, chosen: Ints, least_gain: float, seats: Ints) -> None:
    """Open each of the `chosen` classes that is still worth it, and note the kinds of its k units in `seats`."""
    patterns, auction = borrowed((patterns, auction))
    for turn in range(len(chosen)):
        pattern = chosen[turn]
        if _pick_best(patterns, auction, pattern) < least_gain:
            continue
        saving = 0.0
        for place in range(len(auction.picked)):
            kind = auction.picked[place]
            saving += auction.home_cost[kind] - (auction.bids[kind] - auction.margins[place])
        if saving <= 1e-9:
            continue
        for place in range(len(auction.picked)):
            seats[turn, place] = auction.picked[place]
            auction.free[auction.picked[place]] -= 1
        for entry in range(patterns.starts[pattern], patterns.starts[pattern + 1]):
            kind = patterns.kinds[entry]
            if patterns.costs[entry] < auction.home_cost[kind]:
                auction.home[kind], auction.home_cost[kind] = pattern, patterns.costs[entry]
        auction.gains[pattern] = -np.inf
