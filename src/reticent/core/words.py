"""Put users' names, values and counts into sentences."""

import re
from collections.abc import Sequence

# Control characters, the marks that reorder or hide text, and halves of surrogate pairs.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\xad\u200b\u2028-\u202e\u2060\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """The text with whatever could steer a terminal spelt out, as in `\\x1b`."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def without_passwords(text: str) -> str:
    """For any text that may hold the address of a database."""
    if "://" not in text:
        return text
    text = re.sub(r"(://[^:/#\s]*):.*@", r"\1@", text, flags=re.DOTALL)
    return re.sub(r"([?&](?:ssl)?password=)[^&]*", r"\1***", text)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def quoted(value: object) -> str:
    return f"'{printable(shortened(str(value), 80))}'"


def joined(parts: Sequence[str], word: str = "and", most: int = 12) -> str:
    """`a, b and c`, with a count in place of the parts past `most`."""
    if len(parts) > most:
        parts = [*parts[:most], f"{len(parts) - most:,} more"]
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def listed(values: Sequence[object], word: str = "and", most: int = 12) -> str:
    return joined([quoted(value) for value in values], word, most)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def percent(share: float) -> str:
    """A share that never rounds to none or all unless it is so."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def small_percent(share: float) -> str:
    """With three digits, however small it is."""
    return f"{100 * share:.3g}%" if share >= 1e-6 else "under 0.0001%" if share else "0%"


def argument(text: str) -> str:
    """As `quoted`, but whole, and safe to paste into a shell as one word."""
    return "'" + printable(text).replace("'", "'\\''") + "'"


def command_path(path: object) -> str:
    """A path as a command takes it: one that starts with a hyphen would pass for a flag."""
    return f"./{path}" if str(path).startswith("-") else str(path)


def code_span(text: str) -> str:
    """For Markdown, with no markup live. Its fence is longer than any run of backticks inside it."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{printable(text)}{padding}{fence}"
