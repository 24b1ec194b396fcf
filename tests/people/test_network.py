import contextlib
import random
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from counting import blocks, measures, nsil
from support import as_json, loss_of, people, read_rows, smallest_group, write_rows

import reticent
from reticent import InputError, PromiseError
from reticent.grouping.anneal import Schedule
from reticent.grouping.constrained_greedy import constrained_greedy
from reticent.grouping.network import network_of
from reticent.grouping.network_anneal import anneal_network
from reticent.grouping.space import Ordered, summarise
from reticent.people import publishing

QUASI = ["age", "job"]


def society(count=60, seed=0):
    """Circles of friends that the attributes know nothing of. The last person has no edge."""
    rng, rows = random.Random(seed), [row | {"name": f"secret{row['row']}"} for row in people(count, seed)]
    pairs = [(a, b) for a in range(count - 1) for b in range(a)]
    return rows, [(a, b) for a, b in pairs if rng.random() < (0.8 if a % 6 == b % 6 else 0.04)]


def release(**options):
    rows, edges = society()
    write_rows("edges.csv", [{"source": f"secret{a}", "target": f"secret{b}"} for a, b in edges])
    defaults = {
        "quasi": QUASI,
        "k": 4,
        "edges": "edges.csv",
        "id": "name",
        "drop": "born,zip",
        "keep": "row",
        "seed": 1,
    }
    options = defaults | {"output": "out.csv", "overwrite": True, "effort": "fast"} | options
    return reticent.anonymize(write_rows("in.csv", rows), **options)


def test_the_files_are_the_true_masked_network_and_name_nobody():
    rows, edges = society()
    result, released = release(report="report.html", alpha=0.1), read_rows("out.csv")
    group_of = {int(row["row"]): row["group"] for row in released}
    counts = blocks(group_of, edges)
    assert smallest_group(released, ["group", *QUASI]) >= 4
    assert result.figures["nsil"] == pytest.approx(nsil(group_of, edges))
    assert result.figures["ngil"] == pytest.approx(loss_of(rows, released, QUASI))
    assert result.figures["revealed_edges"] == sum(e for e, p in counts.values() if e == p) > 0
    assert result.figures["empty_blocks"] == sum(e == 0 for e, _ in counts.values()) > 0
    assert sum("full, which reveals" in text or "empty, which reveals" in text for text in result.warnings) == 2

    groups = read_rows("out.groups.csv")
    told = {frozenset([row["source"], row["target"]]): int(row["edges"]) for row in read_rows("out.edges.csv")}
    told |= {frozenset([row["group"]]): int(row["inner_edges"]) for row in groups if row["inner_edges"] != "0"}
    assert told == {block: e for block, (e, _) in counts.items() if e}
    assert sum(int(row["size"]) for row in groups) == 60
    nodes = ElementTree.parse("out.graphml").findall(".//{*}node")
    assert [[node.get("id"), *(data.text or "" for data in node)] for node in nodes] == [
        list(g.values()) for g in groups
    ]
    assert not any(re.search(r"secret\d", path.read_text()) for path in [*Path().glob("out.*"), Path("report.html")])
    assert "The masked network" in Path("report.html").read_text()
    assert result.network["groups"].height == len(groups)
    result.save("again.parquet")
    assert Path("again.graphml").read_bytes() == Path("out.graphml").read_bytes()


def test_alpha_trades_one_loss_for_the_other_and_refining_beats_the_paper():
    found = {alpha: release(alpha=alpha).figures for alpha in (0, 0.5, 1)}
    assert found[0]["nsil"] < found[0.5]["nsil"] < found[1]["nsil"]
    assert found[0]["ngil"] > found[0.5]["ngil"] > found[1]["ngil"]
    paper = release(method="sangreea").figures
    assert found[0.5]["ngil"] + found[0.5]["nsil"] < paper["ngil"] + paper["nsil"]


def test_a_network_keeps_to_the_demands_on_sensitive_columns():
    release(sensitive="illness", l=3, t=0.2)
    found = measures(read_rows("out.csv"), ["group"], "illness")
    assert found["l"] == 3
    assert found["t"] <= 0.2


@pytest.mark.parametrize("alpha", [0.0, 0.3])
def test_the_greedy_kernel_is_the_papers_algorithm(alpha):
    count, places = 32, np.random.default_rng(0).random(32)
    edges = society(count)[1]
    near = [{a + b - node for a, b in edges if node in (a, b)} for node in range(count)]

    def apart(node, group):
        return np.mean([len((near[node] ^ near[other]) - {node, other}) / (count - 2) for other in group])

    labels = constrained_greedy(
        summarise([Ordered(places)]), np.arange(count), 5, None, network_of(count, np.array(edges), alpha)
    )
    free, groups = list(range(count)), []
    while len(free) >= 5:
        groups.append(group := [free.pop(0)])
        while len(group) < 5:
            prices = {node: alpha * np.ptp(places[[*group, node]]) + (1 - alpha) * apart(node, group) for node in free}
            group.append(next(node for node in free if prices[node] < min(prices.values()) + 1e-9))
            free.remove(group[-1])
    for node in free:
        rises = [(len(g) + 1) * np.ptp(places[[*g, node]]) - len(g) * np.ptp(places[g]) for g in groups]
        groups[
            np.argmin([alpha * r + (1 - alpha) * apart(node, g) for r, g in zip(rises, groups, strict=True)])
        ].append(node)
    assert [sorted(group) for group in groups] == [np.flatnonzero(labels == label).tolist() for label in range(6)]


def test_at_zero_temperature_annealing_ends_where_no_swap_or_move_helps():
    count, rng = 20, np.random.default_rng(0)
    places, edges = rng.random(count), society(count)[1]

    def loss(labels):
        spans = sum((labels == g).sum() * np.ptp(places[labels == g]) for g in set(labels)) / count
        return 0.2 * spans + 0.8 * nsil(dict(enumerate(labels)), edges)

    network = network_of(count, np.array(edges), 0.2)
    labels, _ = anneal_network(
        summarise([Ordered(places)]), np.arange(count) % 5, 3, network, Schedule(2_000_000, 0.0, 0.0), rng
    )
    least = loss(labels) - 1e-7
    for a in range(count):
        for b in range(count):
            moved, swapped = labels.copy(), labels.copy()
            moved[a], swapped[[a, b]] = labels[b], labels[[b, a]]
            assert loss(swapped) > least
            assert not 3 <= np.bincount(moved).min() <= np.bincount(moved).max() <= 6 or loss(moved) > least


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("secret1,secret2\nsecret2,secret3\n", 2),
        ("weight;to;from\n3;SECRET1;secret2\n1;secret2;secret1\n1;secret4;secret4\n", 1),
        ("secret1 secret2\nsecret3 secret2\nsecret5 secret2\n", 3),
        ("source,target\n", 0),
        ("% sym\n% 2 3\nsecret1 secret2 {'w': 1, 'c': 2}\nsecret3\tsecret2\n", 2),
    ],
)
def test_edge_lists_as_people_save_them(text, count):
    Path("mine.csv").write_text(text)
    result = release(edges="mine.csv", report="report.html")
    assert result.figures["edges"] == count
    assert sum("dropped" in warning for warning in result.warnings) == 2 * ("weight" in text)


@pytest.mark.parametrize("text", ["secret1,secret2,caf\xe9\n", "# caf\xe9\nsecret1 secret2\n"])
def test_the_readers_warnings_on_the_edges_are_shown(text):
    Path("mine.csv").write_bytes(text.encode("cp1252"))
    assert any(warning.startswith("mine.csv is not UTF-8") for warning in release(edges="mine.csv").warnings)


def test_a_reading_of_the_edges_that_is_given_up_warns_of_nothing():
    Path("mine.csv").write_text("from to\nsecret1 secret2\nsecret3 secret2\n")
    assert not any("one column" in warning for warning in release(edges="mine.csv").warnings)


def test_an_uneven_edge_gets_no_advice_that_is_meant_for_the_nodes():
    Path("mine.csv").write_text("secret1,secret2\nsecret2,secret3\nsecret3,secret4,secret5\nsecret1,secret4\n")
    with pytest.raises(InputError, match=r"line 3: 3 cells, but the first row has 2\.$"):
        release(edges="mine.csv")


def test_columns_of_ids_are_not_passed_on_or_guessed_at():
    nodes = pl.DataFrame({"id": range(1, 31), "age": range(30), "boss": [1 + row // 3 for row in range(30)]})
    options = {"quasi": "age", "k": 3, "id": "id", "effort": "fast"}
    with pytest.raises(InputError, match="'boss' holds ids"):
        reticent.anonymize(nodes, edges=nodes.select("id", "boss"), **options)
    with pytest.raises(InputError, match="Call the two ends"):
        reticent.anonymize(nodes, edges=nodes.select(n="id", a="id", b="boss"), drop="boss", **options)
    np.savetxt("edges.txt", nodes.select("id", "boss").to_numpy())
    assert reticent.anonymize(nodes, edges="edges.txt", drop="boss", **options).figures["edges"] == 29


def test_the_command_line_takes_the_graphmls_name(cli):
    release(edges=pl.DataFrame({"a": ["secret1"], "b": ["secret2"]}), output=None)
    flags = ["--quasi", "age", "--k", 3, "--drop", "born,zip,row", "--edges", "edges.csv", "--id", "name"]
    assert as_json(cli("anonymize", "in.csv", *flags, "--effort", "fast", "-o", "net.graphml", "--json"))["ok"]
    assert len(list(Path().glob("net.*"))) == 4
    Path("net.csv").unlink()
    assert "net.groups.csv already exists" in cli("anonymize", "in.csv", *flags, "-o", "net.csv").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"edges": pl.DataFrame({"a": ["secret1", "bob"], "b": ["secret2"] * 2})}, "row 2: 1 edge names an id.*'bob'"),
        ({"id": "illness", "drop": "born,zip,name"}, "'illness' repeats"),
        ({"id": None}, "go together"),
        ({"keep": "row,name"}, "both keep= and id="),
        ({"alpha": 2}, "alpha= must be"),
        ({"person": "row"}, "person= can't go"),
        ({"output": "edges.csv"}, "is an input"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        release(**options)


@pytest.mark.parametrize(
    ("part", "change", "check"),
    [
        ("edges", lambda frame: frame[1:], "network_edges"),
        ("groups", lambda frame: frame.with_columns(pl.col("inner_edges") + 1), "network_edges"),
        ("groups", lambda frame: frame.with_columns(age=pl.lit("30")), "network_groups"),
        ("groups", lambda frame: frame.with_columns(name=pl.lit("secret1")), "network_groups"),
    ],
)
def test_a_wrong_network_is_not_written(monkeypatch, part, change, check):
    mask = publishing.mask
    monkeypatch.setattr(publishing, "mask", lambda *a: replace(made := mask(*a), **{part: change(getattr(made, part))}))
    with pytest.raises(PromiseError) as error:
        release()
    assert [one.name for one in error.value.checks if not one.passed] == [check]
    assert not list(Path().glob("out.*"))


@pytest.mark.parametrize(
    ("prefix", "name", "linked", "stops"),
    [("E7", "lead", 0, True), ("", "reports_to", 0, True), ("", "lead", 40, True), ("", "lead", 0, False)],
)
def test_a_column_of_ids_stops_the_run_though_few_of_them_are_edges(prefix, name, linked, stops):
    ids = [f"{prefix}{row}" for row in range(120)]
    nodes = pl.DataFrame({"id": ids, "age": range(120), name: [ids[row % 12] for row in range(120)]})
    ring = [(ids[row], ids[row - 1]) for row in range(120)]
    edges = pl.DataFrame([*ring, *nodes.select("id", name).rows()[120 - linked :]], ["from", "to"], orient="row")
    with pytest.raises(InputError, match="holds ids") if stops else contextlib.nullcontext():
        assert reticent.anonymize(nodes, quasi="age", k=3, id="id", edges=edges, effort="fast").ok
