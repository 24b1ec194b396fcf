import base64
import hmac
import json
from pathlib import Path

import polars as pl
import pytest
from support import ROOT

import reticent

FROZEN = ROOT / "tests" / "frozen" / "format-1.key"


def tokens(ids, key, name="id"):
    frame = pl.DataFrame({name: ids, "group": "a", "place": range(len(ids))})
    result = reticent.anonymize(frame, quasi="group", k=2, pseudonymize=name, key=key, keep="place", effort="fast")
    return result.table.sort("place")[name].to_list()


def test_a_key_of_format_1_gives_the_documented_tokens():
    secret = bytes.fromhex(json.loads(FROZEN.read_text())["secret"])
    stem = hmac.digest(secret, b"pseudonym\0p-001", "sha256")[:12]
    seal = hmac.digest(secret, b"seal\0" + stem.hex().encode(), "sha256")[:3]
    expected = "p" + base64.b32encode(stem + seal).decode().lower()
    assert tokens(["P-001", " p-001", None], FROZEN) == [expected, expected, None]
    assert expected == "pjycisli2zoht35tvpcta5e4h"


def test_tokens_agree_across_files_types_and_column_names_but_not_across_keys():
    first = tokens([123, 456], "my.key")
    assert tokens(["456", "123.0"], "my.key", "customer") == first[::-1]
    assert tokens([123.0, 0.5], "my.key")[0] == first[0]
    assert tokens(["0123", "0456"], "my.key")[0] != first[0]
    assert not set(tokens([123, 456], "other.key")) & set(first)
    assert Path("my.key").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a Reticent key"),
        ("[1]", "not a Reticent key"),
        ('{"format": 1, "kind": "reticent-key", "secret": "00"}', "damaged"),
        ('{"format": 2, "kind": "reticent-key"}', "newer Reticent"),
    ],
)
def test_a_bad_key_file_is_refused_and_left_alone(content, message):
    Path("my.key").write_text(content)
    with pytest.raises(reticent.InputError, match=message):
        tokens([1, 2], "my.key")
    assert Path("my.key").read_text() == content
