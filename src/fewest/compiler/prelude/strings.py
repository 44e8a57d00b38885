"""Strings. A method called on a single character needs nothing here: it becomes a table."""

import sys
from typing import Any

from fewest.compiler.operations.arithmetic import as_built_in, fall_back
from fewest.compiler.operations.builtins import (
    either,
    is_indexable,
    is_known,
    most,
    refuse,
    refuse_once_compiled,
    tabulated,
    within,
)
from fewest.compiler.operations.dict_set import kind_of
from fewest.compiler.operations.dispatch import implements
from fewest.compiler.operations.hashing import holds_kind, is_hashing
from fewest.compiler.operations.lane_search import quick_contains, quick_count, quick_index
from fewest.compiler.operations.lists import finish
from fewest.compiler.operations.sequences import of_length
from fewest.compiler.operations.strings import from_characters
from fewest.compiler.prelude.hashes import Text

MAX_CONCATENATED = 32
"""Joining by `+` keeps short strings in registers, but takes quadratic time."""


@implements(chr)
def chr_(code: int) -> Any:
    character = tabulated(chr, code)
    if character is not None:
        return character
    if not 0 <= code < 256:
        fall_back()
    return tabulated(chr, within(code, 0, 255))


@implements(ord)
def ord_(text: Any) -> Any:
    if not isinstance(text, str) or len(text) != 1:
        fall_back()
    return ord(text[0])


@implements(str.join)
def join(separator: str, iterable: Any) -> Any:
    parts = (
        iterable if is_indexable(iterable) and not isinstance(iterable, range) else list(iterable)
    )
    if is_hashing() and holds_kind(parts, Text):
        return (
            Text()
            if all(kind_of(it) is Text or kind_of(it) is str for it in parts)
            else fall_back()
        )
    if is_known(separator) and not separator:
        text = from_characters(parts)
        if text is not None:
            return text
    if most(len(parts)) <= MAX_CONCATENATED:
        result = ""
        for position, part in enumerate(parts):
            result = result + separator + _joinable(part) if position else _joinable(part)
        return result
    characters: list[str] = []
    for position, part in enumerate(parts):
        if position:
            characters.extend(separator)
        characters.extend(_joinable(part))
    return finish(characters, str)


def _joinable(part: Any) -> Any:
    if not isinstance(part, str):
        fall_back()
    return as_built_in(part)


def _is_at(text: str, part: str, position: Any) -> Any:
    return all(text[position + offset] == part[offset] for offset in range(len(part)))


@implements(str.find)
def find(text: str, part: str, start: int | None = 0, stop: int | None = None) -> Any:
    if start or stop is not None:
        position = -1 if (start or 0) > len(text) else find(text[start:stop], part)
        if not part:
            fall_back()
        return position if position < 0 else position + len(text[: start or 0])
    if len(part) == 1:
        position = quick_index(text, part[0])
        if position is not None:
            return position
    for position in range(len(text) - len(part) + 1):
        if _is_at(text, part, position):
            return position
    return -1


@implements(str.rfind)
def rfind(text: str, part: str) -> Any:
    position = find(text[::-1], part[::-1])
    return -1 if position < 0 else within(len(text) - len(part) - position, 0, len(text))


@implements(str.index, raises=ValueError)
def index(text: str, *arguments: Any) -> Any:
    return _found(find(text, *arguments))


@implements(str.rindex, raises=ValueError)
def rindex(text: str, part: str) -> Any:
    return _found(rfind(text, part))


def _found(position: Any) -> Any:
    if position < 0:
        raise ValueError
    return position


@implements(str.__contains__)
def contains(text: str, part: str) -> Any:
    if len(part) == 1:
        found = quick_contains(text, part[0])
        if found is not None:
            return found
    return find(text, part) >= 0


def _occurrences(text: str, part: str) -> Any:
    """Where a part occurs, without overlaps."""
    if not part:
        fall_back()
    free = 0
    for position in range(len(text) - len(part) + 1):
        if position >= free and _is_at(text, part, position):
            yield position
            free = position + len(part)


@implements(str.count)
def count(text: str, part: str, start: int | None = None, stop: int | None = None) -> Any:
    if start is not None or stop is not None:
        return count(text[start:stop], part)
    if len(part) == 1:
        found = quick_count(text, part[0])
        if found is not None:
            return found
    return within(sum(1 for _ in _occurrences(text, part)), 0, len(text))


@implements(str.startswith)
def startswith(text: str, prefix: Any, start: int = 0) -> Any:
    if isinstance(prefix, tuple):
        return any(_starts(text, each, start) for each in prefix)
    return _starts(text, prefix, start)


def _starts(text: str, prefix: str, start: int) -> Any:
    return start <= len(text) and text[start:][: len(prefix)] == prefix


@implements(str.endswith)
def endswith(text: str, suffix: Any) -> Any:
    if isinstance(suffix, tuple):
        return any(_ends(text, each) for each in suffix)
    return _ends(text, suffix)


def _ends(text: str, suffix: str) -> Any:
    return len(suffix) <= len(text) and text[len(text) - len(suffix) :] == suffix


@implements(str.removeprefix)
def removeprefix(text: str, prefix: str) -> Any:
    return text[len(prefix) :] if startswith(text, prefix) else text


@implements(str.removesuffix)
def removesuffix(text: str, suffix: str) -> Any:
    return text[: len(text) - len(suffix)] if endswith(text, suffix) else text


@implements(str.replace, keywords=sys.version_info >= (3, 13))
def replace(text: str, old: str, new: str, /, count: int = -1) -> Any:
    if not -sys.maxsize <= count <= sys.maxsize:
        fall_back()
    if count == 1:
        position = find(text, old)
        return text if position < 0 else text[:position] + new + text[position + len(old) :]
    if count < 0 and len(old) == len(new) == 1:
        return finish([either(each == old[0], new[0], each) for each in text], str)
    characters: list[str] = []
    done = 0
    for position in _occurrences(text, old):
        if count == 0:
            break
        characters.extend(text[done:position] + new)
        done, count = position + len(old), count - 1
    characters.extend(text[done:])
    return finish(characters, str)


@implements(str.split, keywords=True)
def split(text: Any, /, sep: str | None = None) -> Any:
    if kind_of(text) is not str and sep is not None and sep not in text:
        fall_back()  # CPython may give back the very object
    text = as_built_in(text)
    if sep is None:
        spaced = finish([" " if each.isspace() else each for each in text], str)
        return [word for word in split(spaced, " ") if word]
    parts, done = [], 0
    for position in _occurrences(text, sep):
        parts.append(text[done:position])
        done = position + len(sep)
    parts.append(text[done:])
    return parts


@implements(str.partition)
def partition(text: Any, separator: Any) -> Any:
    if kind_of(text) is not str or kind_of(separator) is not str or not separator:
        fall_back()  # CPython may give back the very objects
    position = find(text, separator)
    if position < 0:
        return text, "", ""
    return text[:position], separator, text[position + len(separator) :]


@implements(str.lstrip)
def lstrip(text: str, characters: str | None = None) -> Any:
    for position, each in enumerate(text):
        if not (each.isspace() if characters is None else each in characters):
            return text[position:]
    return ""


@implements(str.rstrip)
def rstrip(text: str, characters: str | None = None) -> Any:
    return lstrip(text[::-1], characters)[::-1]


@implements(str.strip)
def strip(text: str, characters: str | None = None) -> Any:
    return rstrip(lstrip(text, characters), characters)


def _padding(text: str, width: int, fill: str) -> Any:
    if len(fill) != 1:
        fall_back()
    return (fill * width)[len(text) :] if is_known(width) else fill * (width - len(text))


@implements(str.rjust)
def rjust(text: str, width: int, fill: str = " ") -> Any:
    return of_length(_padding(text, width, fill) + text, max(width, len(text)))


@implements(str.ljust)
def ljust(text: str, width: int, fill: str = " ") -> Any:
    return of_length(text + _padding(text, width, fill), max(width, len(text)))


@implements(str.zfill)
def zfill(text: str, width: int) -> Any:
    if text and text[0] in "+-":
        return text[0] + text[1:].rjust(width - 1, "0")
    return text.rjust(width, "0")


@implements(str.translate)
def translate(text: str, table: Any) -> Any:
    return "".join([_translated(each, table) for each in text])


def _translated(character: Any, table: Any) -> Any:
    result = tabulated(str.translate, character, table)
    if result is None and is_known(table):
        refuse_once_compiled("translate with a table that runs your code", "use a plain dict")
    if result is None:
        refuse("translate with a table that is made at run time", "make the table once, outside")
    return result


def _by_character(method: Any) -> Any:
    def convert(text: Any) -> Any:
        if "\N{GREEK CAPITAL LETTER SIGMA}" in text:
            fall_back()  # its lower case depends on its neighbours
        return "".join([method(each) for each in text])

    return convert


def _of_every_character(method: Any) -> Any:
    def test(text: Any) -> Any:
        return len(text) > 0 and all(method(each) for each in text)

    return test


for _method in (str.lower, str.upper, str.swapcase, str.casefold):
    implements(_method)(_by_character(_method))
for _test in (str.isalnum, str.isalpha, str.isdecimal, str.isdigit, str.isnumeric, str.isspace):
    implements(_test)(_of_every_character(_test))


@implements(str.islower)
def islower(text: str) -> Any:
    return any(each.islower() for each in text) and not any(each.istitle() for each in text)


@implements(str.isupper)
def isupper(text: str) -> Any:
    spoilt = any(each.islower() or each.istitle() != each.isupper() for each in text)
    return not spoilt and any(each.isupper() for each in text)
