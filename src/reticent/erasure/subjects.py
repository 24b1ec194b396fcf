"""The people to erase, from a list or a table as people save them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from reticent.core import InputError, Label, Message, Option, as_path, read_bytes
from reticent.core.addresses import is_address
from reticent.core.findings import collecting_file_warnings, warn_of_file
from reticent.core.options import invalid_option
from reticent.erasure.finding import ROUNDED, ids_of
from reticent.tables import names
from reticent.tables.files import is_delimited, is_path, read_table
from reticent.tables.formats.encoding import decode
from reticent.tables.identifying_words import WHO
from reticent.tables.ids import THOUSANDS, exact_ids, unpadded
from reticent.tables.interpret import GAPS
from reticent.tables.table import Table

SUBJECTS = Option("subjects")
_HEADINGS = WHO | names.vocabulary(
    "id ids subject subjects person people persons name names email emails e mail address request requests erase "
    "erased erasure to of the list no nr number numbers customers patients users"
)
# 1,234 is one id or two, and so is 812,3. With a space after the comma, they are two.
_READS_AS_A_NUMBER = r"^(?:[0-9]+,[0-9]+|[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?|[0-9]{1,2}(?:,[0-9]{2})+,[0-9]{3})$"
_NOBODY = [gap.lower() for gap in (*GAPS, "none", "unknown", "-")]


def read_subjects(given: Any, table: Table, column: str) -> tuple[pl.Series, list[Message]]:
    """Their ids in the normal form, once each, and the warnings."""
    if given is None:
        return pl.Series(dtype=pl.String), []
    known = ids_of(table, column)
    name: Label = SUBJECTS
    if is_path(given):
        path = as_path(SUBJECTS, given)
        texts, name = _from_file(path, table, column, known), path.name
    elif is_address(given) or hasattr(given, "columns"):
        texts = _from_table(read_table(given, {}), column, known)
    elif isinstance(given, Iterable):
        texts = pl.Series(["" if item is None else str(item) for item in given], dtype=pl.String)
    else:
        raise invalid_option("subjects", "a path, a frame or a list of ids", given)
    ids = exact_ids(texts)
    _need_plain_thousands(ids, known, name)
    ids = ids.zip_with(ids.is_in(known.implode()), ids.str.replace(r"^[^<>]*<(\S+@\S+)>$", "$1"))  # Ann <ann@x.org>
    ids = ids.unique(maintain_order=True)
    _need_one_id_each(ids, known, name)
    if len(rounded := ids.filter(ids.str.contains(ROUNDED) & ~ids.is_in(known.implode()))):
        raise InputError("subjects_rounded", name=name, ids=rounded.to_list())
    marks = ids.filter(ids.is_in(_NOBODY) & (ids != "")).to_list()
    if not len(ids := ids.filter(~ids.is_in(_NOBODY))):
        raise InputError("no_subjects", name=name)
    return ids, [Message("subject_taken_for_gap", name=name, marks=marks)] if marks else []


def other_spellings(ids: pl.Series, table: Table, column: str) -> pl.Series:
    """Where a format pads ids with zeros, exports and tokens of the table may have them with the zeros or without."""
    if not table.declared_for(column).is_zero_padded:
        return ids.clear()
    known, bare = ids_of(table, column), unpadded(ids)
    return pl.concat([bare, known.filter(unpadded(known).is_in(bare.implode())).unique()])


def _need_one_id_each(ids: pl.Series, known: pl.Series, name: Label) -> None:
    """As an id, `3 5 9` would match nobody, and later pass for a near miss of 359."""
    several = ids.filter(ids.str.contains(r"[\s()]|^[0-9]+ ?[-\u2013] ?[0-9]+$") & ~ids.is_in(known.implode()))
    if not len(several):
        return
    table_ids, usual = set(unpadded(known)), _shapes(known).unique()
    for text in several.filter(~_shapes(several).is_in(usual.implode())):
        parts = pl.Series([*re.split(r"[\s(),;]+", text), *re.findall(r"^[0-9]+(?=[-\u2013][0-9]+$)", text)])
        if any(part in table_ids for part in unpadded(parts) if part):
            raise InputError("ambiguous_subjects", name=name, cause=Message("line_holds_id", text=text))


def _shapes(ids: pl.Series) -> pl.Series:
    return ids.str.replace_all(r"\p{L}+", "a").str.replace_all("[0-9]+", "9")


def _need_plain_thousands(ids: pl.Series, known: pl.Series, name: Label) -> None:
    """1.000 is a thousand in some countries and 1 in others. Only the very same spelling in the table settles it."""
    unmatched = ids.filter(~ids.is_in(known.implode()))
    for text in unmatched.filter(unmatched.str.contains(THOUSANDS)):
        raise InputError("subject_may_be_thousands", name=name, text=text, small=text[:-4], large=text.replace(".", ""))
    for text in unmatched.filter((unmatched + ".000").is_in(known.filter(known.str.contains(THOUSANDS)).implode())):
        raise InputError("table_id_may_be_thousands", name=name, text=text, theirs=text + ".000")


def _from_table(source: Table, column: str, known: pl.Series) -> pl.Series:
    """A list without a header that went through another reader has its first id for a name."""
    columns = {title: source.text(title) for title in source.names}
    # pandas and Polars give such names to the columns of a file that they know to have no header.
    is_numbered = all(re.fullmatch(rf"{place}|column_[0-9]+", title) for place, title in enumerate(columns))
    if not is_numbered and names.key(column) not in map(names.key, columns):
        for title in (title for title in columns if _could_be_an_id(title, column, known)):
            ids = exact_ids(pl.concat([pl.Series([title]), columns[title]]))
            if len(columns) == 1 or ids.filter(ids != "").is_in(known.implode()).any():
                raise InputError("subjects_heading_is_id", heading=title, column=column)
    return _chosen(columns, column, known)


def _from_file(path: Path, table: Table, column: str, known: pl.Series) -> pl.Series:
    if not is_delimited(path) and path.suffix.lower() not in (".xlsx", ".xlsm"):
        return _from_table(read_table(path, {}), column, known)
    lines = _plain_lines(path, table)
    if lines is not None and len(lines):
        if exact_ids(lines.filter(lines.str.contains("[,;|\t]"))).is_in(known.implode()).any():  # such as: Smith, John
            return lines[int(_is_header([lines[0]], column, known)) :]
        _need_clear_commas(lines, column, known, path.name)
    try:
        with collecting_file_warnings():
            source = read_table(path, {"header": "none", "encoding": table.reading.encoding})
    except InputError as error:
        if error.id == "several_sheets":
            raise InputError("subjects_on_several_sheets", name=path.name) from None
        if lines is None or not len(lines) or _is_header(re.split("[,;\t]", lines[0]), column, known):
            raise
        return _several_to_a_line(lines, path.name)
    # One column is what a list should be, even if its ids are names with spaces.
    warn_of_file(warning for warning in source.origin.warnings if warning.id != "read_as_one_column")
    if source.origin.has_hidden_rows:
        raise InputError("subjects_in_hidden_rows", name=path.name)
    if skipped := [text for text in source.origin.skipped_titles if _could_be_an_id(text, column, known)]:
        raise InputError("ambiguous_subjects", name=path.name, cause=Message("title_or_id", text=skipped[0]))
    cells = [source.text(name) for name in source.names]
    if _is_header([texts[0] for texts in cells], column, known):
        return _chosen({texts[0] or f"column{n}": texts[1:] for n, texts in enumerate(cells, 1)}, column, known)
    if len(source) > 1 or len(cells) == 1:
        return _chosen(dict(zip(source.names, cells, strict=True)), column, known)
    ids = pl.concat(cells)
    if (lines is None or ", " not in lines[0]) and _differ_in_length(ids):
        raise InputError("ambiguous_subjects", name=path.name, cause=Message("cells_may_be_details", ids=ids.to_list()))
    return ids


def _need_clear_commas(lines: pl.Series, column: str, known: pl.Series, name: str) -> None:
    """Only a header over several columns shows that the commas separate cells."""
    if any(len(cells := line.split(",")) > 1 and _is_header(cells, column, known) for line in lines.head(10)):
        return
    bare = lines.str.strip_chars().str.strip_chars_end(",;")
    for text in bare.filter(bare.str.contains(_READS_AS_A_NUMBER)):
        raise InputError("ambiguous_subjects", name=name, cause=Message("commas_in_id_unclear", text=text))


def _several_to_a_line(lines: pl.Series, name: str) -> pl.Series:
    """Lines with unequal numbers of cells are no table, but a list with a few ids on each line."""
    for line in lines:
        ids = pl.Series(re.split("[,;\t]", line)).str.strip_chars()
        if ", " not in line and _differ_in_length(ids):
            raise InputError("ambiguous_subjects", name=name, cause=Message("line_may_hold_details", text=line))
    return lines.str.replace_all("[;\t]", ",").str.split(",").explode(empty_as_null=False)


def _differ_in_length(cells: pl.Series) -> bool:
    """As 812 and 3 do, of which the second may number a visit."""
    return cells.filter(cells.str.contains(r"^\s*[0-9]+\s*$")).str.strip_chars().str.len_chars().n_unique() > 1


def _plain_lines(path: Path, table: Table) -> pl.Series | None:
    if not is_delimited(path) or path.suffix.lower() == ".gz":
        return None
    decoded = decode(read_bytes(path), path.name, table.reading.encoding)
    warn_of_file(decoded.warnings)
    return pl.Series([line for line in decoded.utf8.decode().splitlines() if line.strip()], dtype=pl.String)


def _is_header(cells: Sequence[str], column: str, known: pl.Series) -> bool:
    """When in doubt, no: recording a heading does no harm, and skipping an id does."""
    if any(_could_be_an_id(cell, column, known) for cell in cells):
        return False
    return any(names.key(cell) == names.key(column) or _has_only_heading_words(cell) for cell in cells)


def _has_only_heading_words(text: str) -> bool:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold())
    return bool(words) and set(words) <= _HEADINGS and "@" not in text


def _could_be_an_id(text: str, column: str, known: pl.Series) -> bool:
    """It is one of the table's, or is spelt like them. An erased person may have left the table already."""
    spelt = exact_ids(pl.Series([text], dtype=pl.String))
    if not spelt[0] or names.key(text) == names.key(column):
        return False
    if (known == spelt[0]).any():
        return True
    shapes = _shapes(pl.concat([spelt, known.head(1000)]))
    return "@" in text or ("9" in shapes[0] and shapes[0] in shapes[1:])


def _chosen(columns: dict[str, pl.Series], column: str, known: pl.Series) -> pl.Series:
    """The column with the name of the id column, or the only one, or the only one with long ids of the table.

    A short number may match by chance, as a request's own number would, and the wrong person would be erased.
    """
    titles = [title for title in columns if names.key(title) == names.key(column)] or list(columns)
    if len(titles) > 1:
        wordy = known.filter(~known.str.contains("^[0-9]{0,6}$")).implode()
        titles = [title for title in titles if exact_ids(columns[title]).is_in(wordy).any()]
    elif len(columns) > 1 and _counts_up(columns[titles[0]]):  # it may number the requests
        rivals = [title for title in columns if exact_ids(columns[title]).is_in(known.implode()).all()]
        if rivals := [title for title in rivals if title != titles[0]]:
            raise InputError("subjects_column_counts_up", column=titles[0], other=rivals[0])
    if len(titles) != 1:
        raise InputError("subjects_column_unclear", count=len(columns), columns=list(columns), column=column)
    return columns[titles[0]]


def _counts_up(texts: pl.Series) -> bool:
    return len(texts) > 0 and texts.cast(pl.Int64, strict=False).to_list() == list(range(1, len(texts) + 1))
