"""The verb `obfuscate`."""

from functools import partial
from typing import Any, Unpack

import numpy as np
import polars as pl

from reticent.core import progress
from reticent.core.errors import InputError, need_choice, need_whole
from reticent.core.files import PathLike, Pending, as_path, check_targets
from reticent.core.findings import Check, Findings, Tile
from reticent.core.randomness import generator, secret_order
from reticent.core.words import counted, listed, percent, quoted
from reticent.learners.features import LEAST_ROWS, MOST_CATEGORIES, RowEncoder, column_specs, value_frame
from reticent.learners.splits import Ints
from reticent.learners.target import read_target
from reticent.membership.encoder_files import encoder_bytes, encoder_from, load_encoder, over_raw_rows
from reticent.membership.encoders import METHODS, LSHEncoder, encoder_for
from reticent.outcome.delivery import Release, destination
from reticent.outcome.readback import Cells
from reticent.outcome.result import Result
from reticent.tables.account import how_it_was_read, reading_warnings
from reticent.tables.files import read_table
from reticent.tables.identifying import Sign
from reticent.tables.options import Names, ReadOptions
from reticent.tables.roles import guard, need_one_role_each
from reticent.tables.table import Table, Taken

_MOST_BITS = 1024
_REMEDIES = dict.fromkeys(Sign, "name it in --drop, or in --encode to make it a feature")
_LIMITS = [
    "Bits are coarser than values, but they are not anonymous, and a model trained on them can still leak. Measure "
    "that with audit --obfuscate.",
    "Whoever knows a person's values, and has or estimates the encoder, can work out their bits and look them up.",
    "A model trained on these bits must be asked about rows that went through the same encoder.",
]


def obfuscate(
    table: Any,
    *,
    target: str | None = None,
    method: str | None = None,
    output: PathLike | None = None,
    bits: int | None = None,
    save_encoder: PathLike | None = None,
    encoder: PathLike | None = None,
    drop: Names = None,
    keep: Names = None,
    encode: Names = None,
    report: PathLike | None = None,
    seed: int | None = None,
    overwrite: bool = False,
    formula_guard: bool = True,
    quiet: bool = False,
    **reading: Unpack[ReadOptions],
) -> Result:
    """Replace a table's features by bits, with a new encoder or a saved one.

    Args:
        table: A path, or a Polars or pandas frame.
        target: The column of labels, which is passed on unchanged. It is optional with `encoder`.
        method: "hamming" for one bit a feature, or "lsh" for the sides of random planes.
        output: The file to write. Without it, take the result's `table` or call its `save`.
        bits: The number of planes for "lsh". The default is one a feature.
        save_encoder: The JSON file to save the fitted encoder in.
        encoder: A saved encoder to apply, in place of `method`. The rows then keep their order.
        drop: Columns to leave out.
        keep: Columns to pass on unchanged.
        encode: Columns to encode although they look identifying.
        report: The HTML report to write.
        seed: Makes the result repeatable.
        overwrite: Whether the files written may replace existing ones.
        formula_guard: Whether a CSV cell that a spreadsheet would run gets a leading apostrophe.
        quiet: Print nothing on standard error.
        **reading: How to read the table: encoding, separator, header, names, sheet, missing, decimal, date_order, type.

    Raises:
        InputError: The table or an option can't be used. Nothing is written.
        PromiseError: The result failed a check. Nothing is written.
    """
    _need_options(target, method, bits, save_encoder, encoder)
    rng = generator(seed)
    where = destination(output, report, overwrite, [table, encoder])
    encoder_path = None if save_encoder is None else as_path("--save-encoder", save_encoder)
    named = {"-o": where.output, "--report": where.report, "--save-encoder": encoder_path}
    check_targets({option: path for option, path in named.items() if path}, where.inputs, overwrite)
    with progress.quiet_if(quiet):
        source = read_table(table, reading)
        labels = [] if target is None else [source.find("--target", str(target))]
        given = {"--drop": drop, "--keep": keep, "--encode": encode}
        dropped, kept, forced = (source.find_all(option, names) for option, names in given.items())
        need_one_role_each({"--target": labels, "--drop": dropped, "--keep": kept, "--encode": forced})
        features = [name for name in source.names if name not in (*labels, *dropped, *kept)]
        features = [name for name in features if name not in source.origin.index or name in forced]
        if encoder is None:
            read_target(source, labels[0], least=1)
            guard(source, [name for name in features if name not in forced], _REMEDIES, "as bits")
            fitted = fitted_encoder(source, features, str(method), bits, int(rng.integers(2**31)))
            order = secret_order(
                len(source), rng, fitted[0].transform(source).tobytes() + repr([method, bits, labels, kept]).encode()
            )
        else:
            fitted, order = _saved(encoder, method, source, features), np.arange(len(source))
        content, passed = encoder_bytes(fitted), [name for name in source.names if name in (*labels, *kept)]
        rows = source if encoder else value_frame(source, features)
        made = dict(zip(_bit_names(fitted, passed), fitted.transform(rows)[order].T, strict=True))
        parts = {name: pl.Series(column, dtype=pl.Int64) for name, column in made.items()}
        encoded = source.rebuilt(parts | dict.fromkeys(passed, Taken(order)))
        release = Release(encoded, partial(_verify, source, order, content, list(made), passed), formula_guard)
        seen, checks = release.checked(where.output)
        findings = _describe(source, fitted, features, passed, np.column_stack(list(made.values())), encoder is None)
        findings.checks, findings.warnings = checks, [*findings.warnings, *seen.warnings]
        if encoder is None and encoder_path is None and output is not None:
            findings.warnings.append(
                "The encoder was not saved, so new rows can't be encoded alike. See --save-encoder."
            )
        where.deliver(findings, seen.content, beside=[Pending(encoder_path, content)] if encoder_path else [])
    return Result(findings, where.inputs, release, encoder=fitted)


def _need_options(target: Any, method: Any, bits: Any, save_encoder: Any, encoder: Any) -> None:
    if encoder is None and (target is None or method is None):
        raise InputError("obfuscate needs --target and --method, or a saved encoder in --encoder.")
    if encoder is not None and (bits is not None or save_encoder is not None):
        raise InputError("--encoder applies a saved encoder as it is, so it can't go with --bits or --save-encoder.")
    need_encoding(method, bits)


def need_encoding(method: Any, bits: Any) -> None:
    if method is not None:
        need_choice("--method", method, METHODS)
    if bits is not None:
        need_whole("--bits", bits, 1)
        if method != "lsh" or bits > _MOST_BITS:
            raise InputError(f"--bits is for --method lsh, and can be at most {_MOST_BITS:,}.")


def fitted_encoder(table: Table, features: list[str], method: str, bits: int | None, seed: int) -> Any:
    if not features:
        raise InputError(f"{table.origin.name} has no column left to encode.")
    reader = RowEncoder(column_specs(table, features))
    return over_raw_rows(reader, encoder_for(method, bits, seed)).fit(value_frame(table, features))


def _saved(path: PathLike, method: str | None, table: Table, features: list[str]) -> Any:
    fitted = load_encoder(path)
    if not hasattr(fitted, "steps"):  # saved from Python, where it was fitted on numbers
        names = getattr(fitted, "feature_names_in_", features)
        if len(names) != fitted.n_features_in_:
            raise InputError(f"{path} takes {fitted.n_features_in_} unnamed columns, not {len(names)}. See --drop.")
        specs = column_specs(table, [table.find("--encoder", name) for name in names])
        reader = RowEncoder([spec | {"kind": "number"} for spec in specs])
        reader.categories_, reader.flags_ = [[] for _ in specs], [False] * len(specs)
        vars(fitted).pop("feature_names_in_", None)
        fitted = over_raw_rows(reader, fitted)
    if method not in (None, "lsh" if isinstance(fitted[-1], LSHEncoder) else "hamming"):
        raise InputError(f"{path} is not a {method} encoder. Leave out --method.")
    known = [table.find("--encoder", spec["name"]) for spec in fitted[0].columns]
    if clash := [name for name in known if name not in features]:
        raise InputError(f"The encoder takes {listed(clash)} as features, so they can't be given another role.")
    if extra := [name for name in features if name not in known]:
        raise InputError(f"The encoder does not know {listed(extra)}. Name each in --target, --drop or --keep.")
    return fitted


def _bit_names(fitted: Any, passed: list[str]) -> list[str]:
    names = [str(name) for name in fitted.get_feature_names_out()]
    if clash := next((name for name in names if name in passed or names.count(name) > 1), None):
        raise InputError(f"The result would have two columns called {quoted(clash)}. Rename that column first.")
    return names


def _verify(
    source: Table, order: Ints, encoder: bytes, bits: list[str], passed: list[str], cells: Cells
) -> list[Check]:
    """The encoder is loaded from the bytes of its file, and reads the raw cells itself."""
    expected = encoder_from(encoder, "The encoder").transform(source)[order].astype(str)
    written = np.column_stack([cells[name].to_numpy() for name in bits])
    changed = sum(int((cells[name] != source.text(name).gather(order)).sum()) for name in passed)
    counts = {
        "bits": (int((~np.isin(written, ["0", "1"])).sum()), "Every encoded cell is 0 or 1."),
        "encoder": (int((written != expected).sum()), "The encoder, saved and loaded again, gives these very bits."),
        "unchanged": (changed, "The labels and the kept columns are unchanged, and stay with their rows."),
    }
    return [Check(name, 0, wrong, wrong == 0, promise) for name, (wrong, promise) in counts.items()]


def _describe(table: Table, fitted: Any, features: list[str], passed: list[str], bits: Any, is_new: bool) -> Findings:
    reader, is_lsh = fitted[0], isinstance(fitted[-1], LSHEncoder)
    sizes = np.unique(np.packbits(bits, axis=1), axis=0, return_counts=True)[1]
    unique, categories = int((sizes == 1).sum()), [s["name"] for s in reader.columns if s["kind"] == "category"]
    details = [f"{listed(passed)} {'is' if len(passed) == 1 else 'are'} passed on unchanged."] * bool(passed)
    details.append("The rows are shuffled." if is_new else "The rows keep their order.")
    warnings = reading_warnings(table, features if is_new else [], passed)
    if categories and not is_lsh:
        warnings.append(
            f"Hamming encoding does not hide categories: the bits for {listed(categories)} say which value a row has, "
            f"for the {MOST_CATEGORIES} commonest values that at least {LEAST_ROWS} rows share."
        )
    if unique > len(table) / 2:
        warnings.append(
            f"{percent(unique / len(table))} of rows have bits that no other row has, which singles them out."
        )
    return Findings(
        "obfuscate",
        "Obfuscated table",
        table.origin.name,
        f"{counted(len(features), 'column')} became {counted(bits.shape[1], 'bit')} a row, by "
        f"{'LSH' if is_lsh else 'Hamming'} encoding.",
        details=details,
        tiles=[
            Tile("Rows", f"{len(table):,}"),
            Tile("Bits a row", f"{bits.shape[1]:,}"),
            Tile("Different codes", f"{len(sizes):,}"),
            Tile("Rows with a code of their own", f"{unique:,}"),
        ],
        checking="Each promise was tested on the finished table as it reads back. The figure counts the wrong cells.",
        figures={
            "rows": len(table),
            "method": "lsh" if is_lsh else "hamming",
            "bits": bits.shape[1],
            "codes": len(sizes),
            "unique_rows": unique,
            "encoded": features,
            "unprotected": passed,
        },
        warnings=warnings,
        reading=how_it_was_read(table),
        limits=_LIMITS,
    )
