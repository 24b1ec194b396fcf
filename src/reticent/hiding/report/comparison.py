"""Two models' rules side by side."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from reticent.core import counted
from reticent.core.findings import Outline, Twig
from reticent.hiding.report.rules import outline_header, twig_of
from reticent.learners.rule import Rule
from reticent.learners.trees.model import Branch

_MOST_UNFOLDED, _MOST_LINES = 60, 2000


def marked_outline(
    branches: Sequence[Branch], classes: Sequence[str], learner: str, mark: Callable[[Rule], str]
) -> Outline:
    """In a large tree, each run of subtrees that has no mark becomes one line."""
    twigs = [replace(twig_of(b, classes), mark=mark(b.rule) if b.rule else "") for b in branches]
    if learner == "part":
        twigs = [
            replace(twig, text=f"{n}. {' AND '.join(map(str, b.rule.conditions)) or 'all others'}")
            for n, (twig, b) in enumerate(zip(twigs, branches, strict=True), 1)
            if b.rule
        ]
    if len(twigs) > _MOST_UNFOLDED:
        twigs = _folded(twigs)
    if len(twigs) > _MOST_LINES:
        twigs[_MOST_LINES:] = [Twig(0, f"… {len(twigs) - _MOST_LINES:,} more lines", is_faint=True)]
    return Outline(outline_header(learner), twigs)


def _folded(twigs: list[Twig]) -> list[Twig]:
    is_shown, path = [False] * len(twigs), list[int]()
    for place, twig in enumerate(twigs):
        path[twig.depth :] = [place]
        for above in reversed(path if twig.mark else []):
            if is_shown[above]:
                break
            is_shown[above] = True
    folded: list[Twig] = []
    depth, count = -1, 0
    for twig, shown in [*zip(twigs, is_shown, strict=True), (Twig(0, ""), True)]:
        if depth >= 0 and (shown or twig.depth < depth):
            folded.append(Twig(depth, f"… {counted(count, 'unchanged rule')}", is_faint=True))
            depth, count = -1, 0
        if shown:
            folded.append(twig)
        else:
            depth, count = twig.depth if depth < 0 else depth, count + bool(twig.cells)
    return folded[:-1]
