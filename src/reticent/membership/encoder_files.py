"""Fitted encoders as JSON. The planes themselves are stored, so a file does not depend on any random generator."""

import json
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from reticent.core import InputError, PathLike, Pending, as_path, check_targets, commit, read_bytes
from reticent.learners.features import RowEncoder
from reticent.learners.inspection import is_fitted, last_step
from reticent.membership.encoders import HammingEncoder, LSHEncoder, method_of

_FORMAT = 1
_KIND = "reticent-encoder"
_SPEC_KEYS = ("name", "kind", "gaps", "decimal", "date_order")


def save_encoder(encoder: Any, path: PathLike, *, overwrite: bool = False) -> None:
    """Save a fitted `HammingEncoder` or `LSHEncoder`, or the `encoder` of an `obfuscate` result, as JSON.

    >>> reticent.estimators.save_encoder(reticent.estimators.HammingEncoder().fit([[1], [3]]), "encoder.json")
    """
    target = as_path("The encoder's file", path)
    check_targets({"The file": target}, (), overwrite)
    commit([Pending(target, encoder_bytes(encoder))], overwrite)


def load_encoder(path: PathLike) -> Any:
    """Load a fitted encoder. One that `obfuscate` made takes raw rows, with categories, dates and gaps.

    >>> _ = reticent.obfuscate("pupils.csv", target="result", method="lsh", bits=8, save_encoder="encoder.json")
    >>> reticent.estimators.load_encoder("encoder.json").transform([{"hours": 2, "sleep": 8, "walk": 1, "school": "N"}])
    array([[...]], dtype=int8)
    """
    source = as_path("The encoder", path)
    return encoder_from(read_bytes(source), str(source))


def over_raw_rows(reader: RowEncoder, encoder: HammingEncoder | LSHEncoder) -> Pipeline:
    return Pipeline([("rows", reader), ("obfuscation", encoder)])


def encoder_bytes(encoder: Any) -> bytes:
    bits = last_step(encoder)
    reader = encoder[0] if isinstance(encoder, Pipeline) and len(encoder) == 2 else None
    is_ours = isinstance(bits, HammingEncoder | LSHEncoder) and (bits is encoder or isinstance(reader, RowEncoder))
    if not is_ours or not is_fitted(bits):
        raise InputError("not_a_fitted_encoder")
    stored: dict[str, Any] = {"format": _FORMAT, "kind": _KIND, "method": method_of(bits), "columns": None}
    if reader is not None:
        learned = zip(reader.columns, reader.categories_, reader.flags_, strict=True)
        stored["columns"] = [{**spec, "categories": categories, "flag": flag} for spec, categories, flag in learned]
    stored["features"] = bits.feature_names_in_.tolist() if hasattr(bits, "feature_names_in_") else None
    stored["means"] = bits.means_.tolist()
    if isinstance(bits, LSHEncoder):
        stored |= {"scales": bits.scales_.tolist(), "planes": bits.planes_.tolist()}
    if not np.isfinite([*stored["means"], *stored.get("scales", ())]).all():
        raise InputError("too_large_to_encode")
    return (json.dumps(stored, indent=1) + "\n").encode()


def encoder_from(content: bytes, name: str) -> Any:
    try:
        stored = json.loads(content)
        if stored["kind"] == _KIND and stored["format"] == _FORMAT:
            return _format_1(stored)
        if stored["kind"] == _KIND and stored["format"] > _FORMAT:
            raise InputError("newer_encoder", path=name, version=stored["format"])
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError, OverflowError):
        pass
    raise InputError("damaged_encoder", path=name)


def _format_1(stored: dict[str, Any]) -> Any:
    width = len(stored["means"])
    bits = {"hamming": HammingEncoder, "lsh": LSHEncoder}[stored["method"]]()
    bits.means_, bits.n_features_in_ = _numbers(stored["means"], (width,)), width
    if isinstance(bits, LSHEncoder):
        bits.n_bits = len(stored["planes"])
        bits.scales_ = _numbers(stored["scales"], (width,))
        bits.planes_ = _numbers(stored["planes"], (bits.n_bits, width))
        _need((bits.scales_ > 0).all())
    if stored["features"] is not None:
        bits.feature_names_in_ = np.array(_texts(stored["features"]), dtype=object).reshape(width)
    if stored["columns"] is None:
        return bits
    reader = RowEncoder([{key: column[key] for key in _SPEC_KEYS} for column in stored["columns"]])
    reader.categories_ = [_texts(column["categories"]) for column in stored["columns"]]
    reader.flags_ = [bool(column["flag"]) for column in stored["columns"]]
    for spec in reader.columns:
        _texts([spec["name"], *_texts(spec["gaps"])])
        _need(spec["kind"] in ("number", "date", "category") and spec["decimal"] in (".", ","))
        _need(spec["date_order"] in (None, "dmy", "mdy", "ymd"))
    _need(len(reader.get_feature_names_out()) == width)
    return over_raw_rows(reader, bits)


def _numbers(given: Any, shape: tuple[int, ...]) -> Any:
    numbers = np.array(given, np.float64)
    _need(numbers.shape == shape and numbers.size and np.isfinite(numbers).all())
    return numbers


def _texts(given: Any) -> list[str]:
    _need(isinstance(given, list) and all(isinstance(text, str) for text in given))
    return list(given)


def _need(condition: object) -> None:
    if not condition:
        raise ValueError("damaged")
