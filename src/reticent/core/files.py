"""Read users' files, and write ours so that they appear whole or not at all."""

import os
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reticent.core.addresses import Address, Place, as_address, is_address
from reticent.core.errors import InputError
from reticent.core.messages import Label

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Pending:
    """A file to write. A private one is readable by its owner alone, and replaces another only if it says so."""

    path: Path
    content: bytes
    private: bool = False
    replaces: bool = False


def as_place(option: Label, given: object) -> Place:
    """For a table, which may be in a file or in a database."""
    return as_address(given) if is_address(given) else as_path(option, given)


def as_path(option: Label, given: object) -> Path:
    if is_address(given):
        raise InputError("address_in_place_of_path", option=option, address=str(given))
    if isinstance(given, str | os.PathLike) and re.search(r"^[\w+:]{2,}:/[^/]*:.*@|(?:^|\s)password ?=", str(given)):
        raise InputError("garbled_address", option=option)
    if not isinstance(given, str | os.PathLike) or not os.fspath(given) or "\0" in os.fspath(given):
        raise InputError("not_a_path", option=option, value=str(given))
    return Path(os.path.expanduser(given))  # noqa: PTH111 - unlike Path's, it leaves an unknown ~name alone


def read_bytes(path: Path, most: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(most)
    except FileNotFoundError:
        raise InputError("no_file", path=path) from None
    except OSError as error:
        raise InputError("unreadable_file", path=path, cause=error.strerror) from None


def check_targets(targets: Mapping[Any, Place], inputs: Sequence[Place], overwrite: bool) -> None:
    """Refuse targets, each keyed by its `Label`, that would harm an input, each other or an existing file."""
    taken: list[tuple[Label, Path]] = []
    for option, path in targets.items():
        if isinstance(path, Address):  # only its database can tell
            continue
        try:
            if any(_same(path, source) for source in files_among(inputs)):
                raise InputError("output_is_input", option=option, path=path)
            for other, other_path in taken:
                if _same(path, other_path):
                    raise InputError("outputs_clash", first=other, second=option, path=path)
            if not path.parent.is_dir():
                raise InputError("no_output_folder", option=option, path=path, folder=path.parent)
            if path.exists() and not path.is_file():
                raise InputError("output_is_no_file", option=option, path=path)
            if os.path.lexists(path) and not overwrite:
                raise InputError("output_exists", path=path)
        except OSError as error:
            raise InputError("unusable_output", option=option, path=path, cause=error.strerror) from None
        taken.append((option, path))


def files_among(places: Sequence[Place]) -> list[Path]:
    return [file for place in places if (file := place.file if isinstance(place, Address) else place)]


def _same(first: Path, second: Path) -> bool:
    return os.path.realpath(first) == os.path.realpath(second) or (
        first.exists() and second.exists() and first.samefile(second)
    )


def commit(files: Sequence[Pending], overwrite: bool) -> None:
    """Write every file beside its target, then give each its name, in order. An error or interrupt leaves no draft."""
    file = None
    try:
        with ExitStack() as cleanup:
            drafts = []
            for file in files:
                draft = file.path.with_name(f".reticent-{secrets.token_hex(8)}.part")
                cleanup.callback(draft.unlink, missing_ok=True)
                _write_draft(draft, file)
                drafts.append(draft)
            for file, draft in zip(files, drafts, strict=True):
                _rename(draft, file.path, replace=overwrite and (file.replaces or not file.private))
                if file.private:
                    sync_folder(file.path.parent)  # a key's name must be on the disk before the table's is
    except OSError as error:
        raise InputError("write_failed", path=file.path if file else "the output", cause=error.strerror) from None


@contextmanager
def private_folder(path: Path) -> Iterator[None]:
    """Create a folder for its owner alone, unless it exists. It is removed again if an error leaves it empty."""
    is_new = not path.is_dir()
    try:
        path.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError("folder_not_created", path=path, cause=error.strerror) from None
    sync_folder(path.parent)
    try:
        yield
    except BaseException:
        if is_new:
            with suppress(OSError):
                path.rmdir()
        raise


def sync_folder(path: Path) -> None:
    with suppress(OSError):  # Windows and some network drives don't open folders
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def commit_draft(draft: Path, target: Path, overwrite: bool) -> None:
    """Give a file that was written beside its target that name."""
    with draft.open("r+b") as file:  # Windows flushes only a file that is open for writing
        os.fsync(file.fileno())
    if target.is_file():
        draft.chmod(draft.stat().st_mode & target.stat().st_mode)
    _rename(draft, target, replace=overwrite)


def _write_draft(draft: Path, file: Pending) -> None:
    mode = 0o600 if file.private else 0o666
    if file.path.is_file():  # a replacement is never more open than what it replaces
        mode &= file.path.stat().st_mode
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
        stream.write(file.content)
        stream.flush()
        os.fsync(stream.fileno())


def _rename(draft: Path, target: Path, replace: bool) -> None:
    if replace:
        draft.replace(target)
        return
    try:
        os.link(draft, target)  # unlike a rename, this fails if the name was taken meanwhile
    except OSError:
        if os.path.lexists(target):
            raise InputError("output_appeared", path=target) from None
        draft.rename(target)  # a file system without hard links
