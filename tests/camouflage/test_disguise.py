import json
import os
import pickle
import stat
from dataclasses import replace
from pathlib import Path

import analyst
import numpy as np
import pandas as pd
import pytest
from support import DATA, as_json, need, read_rows

import reticent
from reticent import InputError, PromiseError
from reticent.camouflage import analyses, assembly, disguise, perturbing
from reticent.camouflage.noise import NoiseBlocks
from reticent.core import files

ABC = ["a", "b", "c"]


def run(table=None, keys="keys", **options):
    table = analyst.blobs() if table is None else table
    return reticent.disguise(table, keys=keys, **{"columns": ABC, "clusters": 3, "keep": "row"} | options)


def by_row(frame):
    return frame.set_index("row").sort_index()


def test_a_separate_analyst_is_misled_and_a_partner_is_not():
    original, result = by_row(analyst.blobs(300)), run(analyst.blobs(300))
    release = by_row(result.table)
    perturbed = by_row(reticent.restore(result.table, key="keys/outer.key").table)
    assert max(analyst.routine(original, release, 3)) < 0.2
    assert min(analyst.routine(original, perturbed, 3)) > 0.7  # the analyst does find clusters that are there
    assert analyst.partner(original, perturbed, 3) > 0.85
    assert analyst.partner(release, release.iloc[:, ::-1], 3) == 1  # the false clusters are steady
    assert analyst.blocks(original, release, 3, 2) < 0.6
    assert analyst.blocks(original, release, 3, 3) > 0.7 < result.figures["determined"]["more_blocks"]
    assert list(perturbed) == ABC
    assert (perturbed - original).abs().mean().min() > 0.5
    assert (perturbed >= original.min()).all(axis=None)
    assert (perturbed <= original.max()).all(axis=None)
    assert perturbed.equals(perturbed.round(2))
    assert result.table["row"].tolist() != list(range(300))
    assert all(name.startswith("x") for name in release)


def test_the_share_of_linked_rows_is_that_of_a_plain_search():
    result = run()
    perturbed = by_row(reticent.restore(result.table, key="keys/outer.key").table)
    ours, theirs = (analyst.standardised(frame).to_numpy() for frame in (perturbed, by_row(analyst.blobs())))
    nearest = ((ours[:, None] - theirs) ** 2).sum(axis=2).argmin(axis=1)
    assert result.figures["linked"] == pytest.approx((nearest == np.arange(120)).mean())


def test_a_large_table_is_fitted_on_a_sample(monkeypatch):
    for method in analyses.SAMPLES:
        monkeypatch.setitem(analyses.SAMPLES, method, 100)
    table = analyst.blobs(1200)
    assert max(analyst.routine(by_row(table), by_row(run(table).table), 3)) < 0.2


def test_the_papers_method_on_iris(cli):
    path = need(DATA / "clusters" / "iris.csv", "the Iris table")
    columns = ",".join(pd.read_csv(path).columns[:4])
    flags = ["--columns", columns, "--clusters", 3, "--method", "single", "--tt", 40, "--r", 0.7]
    outcome = cli("disguise", path, *flags, "--keys", "keys", "-o", "out.csv", "--json")
    figures = as_json(outcome)["figures"]
    assert sorted(figures["sizes"]) == [36, 50, 64]
    assert figures["outer"]["rc"] < 0.05 < 0.5 < figures["released"]["rc"]
    assert np.trace(figures["released"]["overlap"]) == round(150 * (1 - figures["released"]["rc"]))
    assert len(read_rows("out.csv")[0]) == 6
    assert figures["telling"] == ["class"]
    assert "Overlap of the clusters" in cli("disguise", path, *flags, "--keys", "more", "-o", "more.csv").out


def test_rc_counts_rows_under_the_best_matching():
    assert analyses.rate_of_change(np.array([0, 0, 1, 1, 2]), np.array([2, 2, 0, 1, 1])) == 0.2
    assert analyses.rate_of_change(np.array([0, 0, 0, 1]), np.array([0, 0, 0, 0])) == 0.25


def test_one_giant_cluster_is_named():
    table = analyst.blobs(clusters=1)
    table.loc[:1, "a"] = [500, -500]
    with pytest.raises(PromiseError, match=r"giant cluster holds 98\.3%.*q=") as error:
        run(table, method="single", q=0.1)
    assert error.value.figures["released"]["rc"] == 0
    assert not Path("keys").exists()


def test_gaps_single_out_no_real_column_and_are_named_if_they_tell():
    table = analyst.blobs()
    table.loc[:5, ABC] = np.nan
    table.loc[table.b > 15, "a"] = np.nan
    result = run(table, max_ari=1)
    assert result.table.drop(columns="row").isna().T.value_counts().min() > 1
    assert result.figures["telling"] == ["a"]


def test_a_stray_gap_among_equal_clusters_tells_nothing():
    table = analyst.blobs(300)
    table[ABC] = np.random.default_rng(0).normal(20 * (np.arange(300) % 3)[:, None], size=(300, 3)).round(2)
    table.loc[7, "c"] = np.nan
    assert run(table, max_ari=1).figures["telling"] == []


def test_a_value_that_rounding_finds_again_has_not_moved():
    table = analyst.blobs().assign(**{name: lambda t, name=name: (t[name] / 10).round() * 5000 for name in "bc"})
    assert run(table, min_ari=1, method="decoys").figures["changed"] < 0.7


def test_supplied_names_replace_the_neutral_ones():
    names = list("pqrstuvwz")
    assert sorted(run(decoy_names=names).table) == sorted([*ABC, *names, "row"])


def test_a_column_that_tells_the_clusters_is_named():
    table = analyst.blobs().assign(
        tier=lambda t: (t.a // 10 + 0.5).astype(str), twin=lambda t: t.b * 2, coin=[0, 1] * 60
    )
    result = run(table, report="report.html")
    assert result.figures["telling"] == ["tier", "twin"]
    assert any("'tier' is passed on" in warning for warning in result.warnings)
    page = Path("report.html").read_text()
    assert page.count("<svg") == 4
    assert "neither encryption nor anonymity" in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "single", "clusters": 2}, "at most 50% change.*tr2="),
        ({"method": "single", "tr2": 50}, "tr2= must be a share"),
        ({"tr1": 0.1}, "tr1= is for method='single' only"),
        ({"method": "single", "max_ari": 0.45}, "max_ari= is for method='decoys' only"),
        ({"decoys": 5001}, "from 1 to 5,000"),
        ({"clusters": 1}, "clusters= must be"),
        ({"clusters": 101}, "clusters= must be a whole number from 2 to 100"),
        ({"method": "single", "r": 5}, "r= must be"),
        ({"method": "single", "q": 0}, "q= must be"),
        ({"method": "single", "tt": 0}, "tt= must be"),
        ({"method": "single", "tr1": 0}, "tr1= must be"),
        ({"clusters": 61}, "only 120 different rows"),
        ({"columns": "a,word"}, "'word' holds something else.*row 1.* is not a number.*cells. Leave the column out"),
        ({"type": "a=category"}, "type= makes it a category"),
        ({"columns": "a,bb"}, "Did you mean 'b'"),
        ({"keep": None}, "could identify people"),
        ({"decoy_names": "p,A"}, "'A' is empty, repeated"),
        ({"keys": "file"}, "is a file"),
    ],
)
def test_bad_input_is_named(options, message):
    Path("file").touch()
    table = analyst.blobs().assign(word="w", mail=[f"p{row}@example.org" for row in range(120)])
    with pytest.raises(InputError, match=message):
        run(table, **{"keep": "row,mail"} | options)
    assert os.listdir() == ["file"]  # noqa: PTH208


def test_keys_are_fresh_private_first_and_never_replaced(monkeypatch, fresh_keys):
    order, rename = [], files._rename
    monkeypatch.setattr(files, "_rename", lambda a, b, replace: (order.append(b.name), rename(a, b, replace)))
    first, second = run(seed=1, output="out.csv"), run(seed=1, keys="other")
    assert order[:3] == ["outer.key", "inner.key", "out.csv"]
    assert first.table["row"].tolist() != second.table["row"].tolist()
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path("keys").iterdir()} == {0o600}
    before = Path("keys/inner.key").read_bytes()
    with pytest.raises(InputError, match="never overwritten"):
        run(output="out.csv", overwrite=True)
    with pytest.raises(InputError, match="is an input"):
        first.save("keys/inner.key", overwrite=True)
    assert Path("keys/inner.key").read_bytes() == before


def test_passphrases_come_from_the_environment_or_a_prompt(monkeypatch):
    monkeypatch.setenv("RETICENT_INNER_PASSPHRASE", "")
    with pytest.raises(InputError, match="is set, but empty"):
        run()
    monkeypatch.setenv("RETICENT_INNER_PASSPHRASE", "pässword")
    release, both = run().table, ["keys/outer.key", "keys/inner.key"]
    assert "seal" not in json.loads(Path("keys/inner.key").read_text())
    monkeypatch.setenv("RETICENT_INNER_PASSPHRASE", "wrong")
    with pytest.raises(InputError, match=r"inner\.key does not open: the passphrase is wrong"):
        reticent.restore(release, key=both)
    monkeypatch.delenv("RETICENT_INNER_PASSPHRASE")
    with pytest.raises(InputError, match=r"inner\.key is locked"):
        reticent.restore(release, key=both)
    with pytest.raises(InputError, match="needs a terminal"):
        run(keys="asked", ask_passphrase=True)
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("getpass.getpass", lambda prompt: "pässword")
    assert reticent.restore(release, key=both).table.equals(analyst.blobs())


def idle_decoys(task, real, rng):
    return real[:1]


def full_strength(task, secret):
    return perturbing.perturb(task, secret, 1.0)


def past_the_range(steps, strength):
    return NoiseBlocks(int(steps.counts.min()) - 200, int(steps.counts.max()) + 200, 300, 0)


def wrong_patches(base, wanted):
    return "\n".join(["+1"] * len(base))


@pytest.mark.parametrize(
    ("module", "name", "fault", "check"),
    [
        (disguise, "best_decoys", idle_decoys, "ari_released"),
        (disguise, "strongest", full_strength, "ari_outer"),
        (perturbing, "blocks_for", past_the_range, "values"),
        (assembly, "patches_between", wrong_patches, "restores"),
        (assembly, "steps_digest", lambda steps: "0", "restores"),
    ],
)
def test_each_check_can_fail(monkeypatch, module, name, fault, check):
    monkeypatch.setattr(module, name, fault)
    with pytest.raises(PromiseError) as error:
        run(output="out.csv")
    assert check in [one.name for one in error.value.checks if not one.passed]
    assert not list(Path().iterdir())


def test_the_first_rate_of_change_can_fail(monkeypatch):
    monkeypatch.setattr(disguise, "first_phase", lambda task, key: replace(full_strength(task, key), strength=9))
    with pytest.raises(PromiseError, match=r"\(RC'\)"):
        run(method="single")


@pytest.mark.parametrize("options", [{}, {"method": "single", "tr1": 1, "tr2": 0, "q": 1000}])
def test_the_results_survive_pickle(options):
    disguised = run(**options)
    keys = ["keys/outer.key", "keys/inner.key"]
    for result in (disguised, *(reticent.restore(disguised.table, key=key) for key in (keys[0], keys))):
        copy = pickle.loads(pickle.dumps(result))
        assert copy.to_dict() == result.to_dict()
        assert copy.table.equals(result.table)
        assert len(read_rows(copy.save("copy.csv", overwrite=True))) == 120
        assert "<html" in copy.save("copy.html", overwrite=True).read_text()
