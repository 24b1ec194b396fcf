"""The verb `obfuscate`."""

from functools import partial
from typing import Any, Unpack

import numpy as np
import polars as pl

from reticent.core import InputError, Message, Option, PathLike, Pending, check_targets
from reticent.core.randomness import generator, secret_order
from reticent.core.verbs import verb
from reticent.learners.features import RowEncoder, column_specs, value_frame
from reticent.learners.target import need_target
from reticent.membership.checks import encoding_checks
from reticent.membership.encoder_files import encoder_bytes, load_encoder, over_raw_rows
from reticent.membership.encoders import encoder_for, method_of
from reticent.membership.options import EncodingOptions, ObfuscateOptions
from reticent.membership.report.obfuscate import describe
from reticent.outcome.delivery import Release, destination
from reticent.outcome.result import Result
from reticent.tables.files import read_table
from reticent.tables.identifying import Sign
from reticent.tables.options import Names, ReadOptions
from reticent.tables.roles import guard, need_one_role_each
from reticent.tables.table import Table, Taken

_REMEDIES = dict.fromkeys(Sign, Message("drop_or_encode"))


@verb(ObfuscateOptions)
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

    `target` is optional with `encoder`. Without `output`, take the result's `table` or call its `save`.

    >>> reticent.obfuscate("pupils.csv", target="result", method="lsh", bits=3).table.columns
    ['bit_1', 'bit_2', 'bit_3', 'result']

    Raises:
        InputError: The table or an option can't be used. Nothing is written.
        PromiseError: The result failed a check. Nothing is written.
    """
    options = ObfuscateOptions.checked(locals())
    where = destination(options.output, options.report, options.overwrite, [options.table, options.encoder])
    targets = {Option(name): getattr(options, name) for name in ("output", "report", "save_encoder")}
    check_targets({option: path for option, path in targets.items() if path}, where.inputs, options.overwrite)
    source = read_table(options.table, options.reading)
    labels = [] if options.target is None else [source.find(Option("target"), options.target)]
    roles = {Option(name): source.find_all(Option(name), getattr(options, name)) for name in ("drop", "keep", "encode")}
    need_one_role_each({Option("target"): labels, **roles})
    dropped, kept, forced = roles.values()
    unused = {*labels, *dropped, *kept, *source.origin.index} - set(forced)
    features = [name for name in source.names if name not in unused]
    passed = [name for name in source.names if name in (*labels, *kept)]
    if options.encoder:
        fitted, order = _saved(options.encoder, options.method, source, features), np.arange(len(source))
    else:
        need_target(source, labels[0])
        guard(source, [name for name in features if name not in forced], _REMEDIES, "as bits")
        rng = generator(options.seed)
        fitted = fitted_encoder(source, features, options, int(rng.integers(2**31)))
        choices = repr([method, bits, labels, kept]).encode()  # as given: NumPy's values have another repr
        order = secret_order(len(source), rng, fitted[0].transform(source).tobytes() + choices)
    content, names = encoder_bytes(fitted), bit_names(fitted, passed)
    made = fitted.transform(source if options.encoder else value_frame(source, features))[order]
    parts = {name: pl.Series(column, dtype=pl.Int64) for name, column in zip(names, made.T, strict=True)}
    encoded = source.rebuilt(parts | dict.fromkeys(passed, Taken(order)))
    release = Release(encoded, partial(encoding_checks, source, order, content, names, passed), options.formula_guard)
    seen, checks = release.checked(where.output)
    findings = describe(source, fitted, features, passed, made, options)
    findings.checks, findings.warnings = checks, [*findings.warnings, *seen.warnings]
    if options.output and not options.given("encoder", "save_encoder"):
        findings.warnings.append(Message("encoder_not_saved"))
    beside = [Pending(options.save_encoder, content)] if options.save_encoder else []
    where.deliver(findings, seen.content, beside=beside)
    return Result(findings, where.inputs, release, encoder=fitted)


def fitted_encoder(table: Table, features: list[str], options: EncodingOptions, seed: int) -> Any:
    if not features:
        raise InputError("nothing_to_encode", table=table.origin.name)
    reader = RowEncoder(column_specs(table, features))
    return over_raw_rows(reader, encoder_for(options.method, options.bits, seed)).fit(value_frame(table, features))


def _saved(path: PathLike, method: str | None, table: Table, features: list[str]) -> Any:
    fitted = load_encoder(path)
    if not hasattr(fitted, "steps"):  # saved from Python, where it was fitted on numbers
        names = getattr(fitted, "feature_names_in_", features)
        if len(names) != fitted.n_features_in_:
            raise InputError("encoder_width_differs", path=path, expected=fitted.n_features_in_, count=len(names))
        specs = column_specs(table, [table.find(Option("encoder"), name) for name in names])
        reader = RowEncoder([spec | {"kind": "number"} for spec in specs])
        reader.categories_, reader.flags_ = [[] for _ in specs], [False] * len(specs)
        vars(fitted).pop("feature_names_in_", None)
        fitted = over_raw_rows(reader, fitted)
    if method not in (None, method_of(fitted[-1])):
        raise InputError("encoder_method_differs", path=path, method=method)
    known = [table.find(Option("encoder"), spec["name"]) for spec in fitted[0].columns]
    if clash := [name for name in known if name not in features]:
        raise InputError("encoder_feature_has_role", columns=clash)
    if extra := [name for name in features if name not in known]:
        raise InputError("unknown_to_encoder", columns=extra)
    return fitted


def bit_names(fitted: Any, passed: list[str]) -> list[str]:
    names = [str(name) for name in fitted.get_feature_names_out()]
    if clash := [name for name in names if name in passed or names.count(name) > 1]:
        raise InputError("bit_name_taken", columns=list(dict.fromkeys(clash)))
    return names
