"""The frozen release must always restore: by the product, and by the manual's description alone."""

import base64
import hashlib
import hmac
import json
import re
import struct
import zlib
from decimal import Decimal
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from support import ROOT, read_rows

import reticent

FROZEN = ROOT / "tests" / "frozen" / "format-1.disguise"
SHUFFLED = FROZEN.with_name("format-2.disguise")
PASSPHRASE = "frozen sample"


@pytest.mark.parametrize("folder", [FROZEN, SHUFFLED])
def test_the_frozen_release_restores(monkeypatch, folder):
    monkeypatch.setenv("RETICENT_PASSPHRASE", PASSPHRASE)
    reticent.restore(folder / "release.csv", key=[folder / "outer.key", folder / "inner.key"], output="back.csv")
    assert Path("back.csv").read_bytes() == (folder / "original.csv").read_bytes()


def content(name, folder=FROZEN):
    stored = json.loads((folder / name).read_text())
    if cost := stored.get("scrypt"):
        salt = bytes.fromhex(cost.pop("salt"))
        stored["seal"] = hashlib.scrypt(PASSPHRASE.encode(), salt=salt, **cost, dklen=32, maxmem=2**28).hex()
    bound = f"{stored['format']} {stored['kind']} {stored['run']}".encode()
    cipher = AESGCM(bytes.fromhex(stored["seal"]))
    packed = cipher.decrypt(bytes.fromhex(stored["nonce"]), base64.b64decode(stored["content"]), bound)
    return json.loads(zlib.decompress(packed))


def numbers(secret, purpose, count):
    key = hmac.digest(bytes.fromhex(secret), purpose.encode(), "sha256")
    stream = Cipher(algorithms.AES(key), modes.CTR(bytes(16))).encryptor().update(bytes(8 * count))
    return [word >> 1 for word in struct.unpack(f"<{count}Q", stream)]


def turned_back(cell, scale, blocks, a, b, c):
    if cell == scale["gap"]:
        return cell
    y, width = int(Decimal(cell).scaleb(scale["decimals"])), blocks["width"] + (a % 65536 < blocks["wider"])
    start = y - (y - blocks["low"] + b) % width
    first = max(start, blocks["low"])
    x = first + (y - first - c) % (min(start + width - 1, blocks["high"]) - first + 1)
    if abs(scale["decimals"]) > 30:
        return f"{x}e{-scale['decimals']}"
    whole, _, decimals = f"{Decimal(x).scaleb(-scale['decimals']):f}".partition(".")
    return (whole + scale["mark"] + decimals.rstrip("0").ljust(scale["shown"], "0")).removesuffix(scale["mark"])


def plain(cell):
    cell = cell.replace("\r\n", "\n").lstrip(" \t\n'").rstrip(" \t\n")
    cell = {"NA": "", "TRUE": "true"}.get(cell, cell)
    cell = f"{Decimal(cell):f}" if re.fullmatch(r"\de-?\d+", cell) else re.sub(r"(?<=\d)T", " ", cell)
    return (cell.rstrip("0").rstrip(".") if re.fullmatch(r"\d+\.\d*", cell) else cell).removesuffix(" 00:00:00")


def test_the_manual_is_enough_to_restore_it():
    outer, inner, release = content("outer.key"), content("inner.key"), read_rows(FROZEN / "release.csv")
    order = numbers(inner["secret"], "rows", len(release))
    rows = dict(zip(sorted(range(len(release)), key=order.__getitem__), release, strict=True))
    restored = [{} for _ in release]
    for place, column in enumerate(inner["columns"]):
        there = next((one for one in outer["columns"] if one["was"] == column["name"]), None)
        draws = numbers(inner["secret"], f"column {place}", 3 * len(release))
        for row, patch in enumerate(column["patches"].split("\n") if column["patches"] else [""] * len(release)):
            cell = rows[row][there["name"]] if there else ""
            if column["blocks"]:
                cell = turned_back(cell, there["scale"], column["blocks"], *draws[3 * row : 3 * row + 3])
            else:
                cell = plain(cell)
            patch = re.sub(r"\\(.)", lambda found: found[1].replace("n", "\n"), patch)
            restored[row][column["name"]] = cell * (not patch.startswith("=")) + patch[1:]
    assert restored == read_rows(FROZEN / "original.csv")


def test_the_manual_is_enough_to_undo_a_shuffle():
    outer, inner = (content(name, SHUFFLED) for name in ("outer.key", "inner.key"))
    release, original = read_rows(SHUFFLED / "release.csv"), read_rows(SHUFFLED / "original.csv")

    def order(key, purpose):
        return sorted(range(len(release)), key=numbers(key["secret"], purpose, len(release)).__getitem__)

    assert outer["shuffled"] == ["a", "b"]
    for name in outer["shuffled"]:
        there, place = outer["order"].index(name), [column["name"] for column in inner["columns"]].index(name)
        swaps = inner["columns"][place]["swaps"]
        stored, size = base64.b64decode(swaps["blocks"]), swaps["bytes"]
        blocks = [int.from_bytes(stored[at : at + size], "little") for at in range(0, len(stored), size)]
        takers, givers = (
            sorted(rows, key=blocks.__getitem__) for rows in (range(len(blocks)), order(inner, f"swaps {place}"))
        )
        giver, rows = dict(zip(takers, givers, strict=True)), order(inner, "rows")
        expected = [original[giver[rows[row]]][name] for row in order(outer, f"shuffle {there}")]
        assert [row[name] for row in release] == expected


def test_the_outer_key_holds_nothing_of_the_inner():
    outer, inner = json.dumps(content("outer.key")), content("inner.key")
    assert "Person 1" in json.dumps(inner)
    for secret in (inner["secret"], "Person", "blocks", inner["file"]["digest"], inner["columns"][0]["digest"]):
        assert secret not in outer
