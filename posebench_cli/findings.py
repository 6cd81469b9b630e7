"""What the library has to say about its inputs: one exception, and one record for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass


class InputError(ValueError):
    """An input or a setting cannot be used. The message gives the place, cause and remedy."""


@dataclass(frozen=True)
class Finding:
    """A warning beside a result, or a fault that `check` lists."""

    code: str
    message: str
    file: str | None = None
    lines: tuple[int, ...] = ()
    examples: tuple[str, ...] = ()
    """Image names stay out of `message`, so that a summary can be shown without them."""

    def __str__(self) -> str:
        place = [self.file] if self.file else []
        if self.lines:
            place.append(("line " if len(self.lines) == 1 else "lines ") + a_few(self.lines, 8))
        text = f"{', '.join(place)}: {self.message}" if place else self.message
        return f"{text} ({a_few(self.examples)})" if self.examples else text


def raise_first(*faults: Sequence[Finding]) -> None:
    for found in faults:
        if found:
            more = f". {counted(len(found) - 1, 'more fault')}: see `posebench check`"
            raise InputError(str(found[0]) + (more if len(found) > 1 else ""))


def line_error(file: object, line: int, message: str) -> InputError:
    return InputError(f"{file}, line {line}: {message}")


def a_few(items: Sequence[object], most: int = 3) -> str:
    shown = ", ".join(shorten(str(item), 160) for item in items[:most])
    return f"{shown} and {len(items) - most:,} more" if len(items) > most else shown


def shorten(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
