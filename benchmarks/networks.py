"""Masked networks: two real ones, with NSIL counted again over every pair of nodes, and a large generated one."""

import math
import sys

import numpy as np
import polars as pl
from harness import DATA, HERE, WORK, anonymize, print_header, print_row

import reticent

sys.path.append(str(HERE.parent / "tests"))
from counting import nsil

ALPHAS = (1, 0.5, 0.1)


def masked(name, k, **options):
    nodes, edges = (pl.read_csv(DATA / "graphs" / name / f"{part}.csv") for part in ("nodes", "edges"))
    quasi = nodes.columns[1:]
    codes = {column: "category" for column in quasi if name == "reed98" and column != "year"}
    table = nodes.with_columns(row="id")
    result = reticent.anonymize(
        table, quasi=quasi, k=k, edges=edges, id="id", keep="row", type=codes, seed=1, **options
    )
    if not math.isclose(result.figures["nsil"], nsil(dict(result.table.select("row", "group").rows()), edges.rows())):
        sys.exit(f"The NSIL of {name} differs from a count over all pairs.")
    return result.figures["ngil"], result.figures["nsil"]


def real():
    print_header(
        "Graph", "k", *(f"alpha {a}: NGIL / NSIL" for a in ALPHAS), *(f"Sum at {a}, and SaNGreeA's" for a in ALPHAS)
    )
    for name in ("lazega", "reed98"):
        for k in (3, 5, 10):
            losses, sums = [], []
            for alpha in ALPHAS:
                ours, theirs = (masked(name, k, alpha=alpha, method=method) for method in ("refined", "sangreea"))
                losses.append("{:.3f} / {:.4f}".format(*ours))
                sums.append(", ".join(f"{alpha * ngil + (1 - alpha) * rest:.3f}" for ngil, rest in (ours, theirs)))
            print_row(name, k, *losses, *sums)


def large(count=100_000, links=1_000_000):
    """Communities of 50, a few very popular nodes, and attributes that partly follow the communities."""
    rng = np.random.default_rng(0)
    community = np.arange(count) // 50
    nodes = {
        "id": np.arange(count),
        "age": (18 + community % 50 + rng.integers(0, 15, count)),
        "sex": rng.choice(["f", "m"], count),
        "region": np.char.add("r", (community % 40).astype(str)),
        "job": np.char.add("j", rng.integers(0, 20, count).astype(str)),
    }
    first = rng.integers(count, size=2 * links)
    popular = rng.permutation(count)[(count * rng.random(2 * links) ** 3).astype(int)]
    second = np.where(rng.random(2 * links) < 0.6, community[first] * 50 + rng.integers(50, size=2 * links), popular)
    edges = pl.DataFrame({"source": np.minimum(first, second), "target": np.maximum(first, second)})
    edges.filter(first != second).unique(maintain_order=True).head(links).write_csv(WORK / "edges.csv")
    pl.DataFrame(nodes).write_csv(WORK / "nodes.csv")
    print_header("100,000 nodes, a million edges", "NGIL", "NSIL", "Seconds", "MB")
    for options in (["--method", "sangreea"], ["--effort", "fast"], [], ["--alpha", "0"]):
        timed = anonymize(WORK / "nodes.csv", list(nodes)[1:], 5, "--edges", WORK / "edges.csv", "--id", "id", *options)
        figures = f"{timed.figures['ngil']:.4f}", f"{timed.figures['nsil']:.6f}", f"{timed.seconds:.0f}"
        print_row(f"`{' '.join(options)}`" if options else "default", *figures, f"{timed.megabytes:.0f}")


if __name__ == "__main__":
    for part in (real, large):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
