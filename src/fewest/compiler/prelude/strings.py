"""Strings. A method called on a single character needs nothing here: it becomes a table."""

from typing import Any

from fewest.compiler.operations.arithmetic import give_up
from fewest.compiler.operations.dispatch import implements
from fewest.compiler.operations.inquiries import (
    either,
    is_indexable,
    is_known,
    refuse,
    tabulated,
    within,
    written_by_user,
)
from fewest.compiler.operations.lists import finish
from fewest.compiler.operations.sequences import of_length, quick_contains, quick_count, quick_index
from fewest.compiler.operations.text import (
    digits,
    from_characters,
    integer_format,
    percent_parts,
    template_parts,
)


def _number(number: Any, base: Any = 10, least: Any = 1, prefix: Any = "") -> Any:
    if not isinstance(number, int):
        raise TypeError
    if number < 0:
        return "-" + prefix + digits(-number, base, least - 1)
    return prefix + digits(number, base, least)


@implements(str)
def str_(value: Any) -> Any:
    if type(value) is str:
        return value
    return value.__str__() if written_by_user(value, "__str__") else repr(value)


@implements(repr)
def repr_(value: Any) -> Any:
    if type(value) is bool:
        return "True" if value else "False"
    if type(value) is int:
        return _number(value)
    if written_by_user(value, "__repr__"):
        return value.__repr__()
    if type(value) is tuple and is_known(len(value)) and len(value) > 1:
        return "(" + ", ".join([repr(item) for item in value]) + ")"
    refuse("turning such a value into text")


@implements(format)
def format_(value: Any, specification: Any = "") -> Any:
    if written_by_user(value, "__format__"):
        return value.__format__(specification)
    if specification == "":
        return str(value)
    if not isinstance(value, int):
        refuse("this format")
    padding, width, base = integer_format(specification)
    return _number(value, base, width) if padding else _number(value, base).rjust(width)


@implements(bin)
def bin_(number: Any) -> Any:
    return _number(number, 2, prefix="0b")


@implements(oct)
def oct_(number: Any) -> Any:
    return _number(number, 8, prefix="0o")


@implements(hex)
def hex_(number: Any) -> Any:
    return _number(number, 16, prefix="0x")


@implements(chr)
def chr_(code: Any) -> Any:
    character = tabulated(chr, code)
    if character is not None:
        return character
    if not 0 <= code < 256:
        give_up()
    return tabulated(chr, code)


@implements(ord)
def ord_(text: Any) -> Any:
    if not isinstance(text, str) or len(text) != 1:
        give_up()
    return ord(text[0])


@implements(str.format)
def format_template(template: Any, *values: Any, **named: Any) -> Any:
    result = ""
    for text, field, specification, conversion in template_parts(template):
        result += text
        if field is not None:
            value = values[field] if isinstance(field, int) else named[field]
            result += format(str(value) if conversion else value, specification)
    return result


@implements(str.__mod__)
def percent_template(template: Any, operand: Any) -> Any:
    values, parts = operand if isinstance(operand, tuple) else (operand,), percent_parts(template)
    if len(values) != len(parts) - 1:
        give_up()
    result = ""
    for position, value in enumerate(values):
        text, specification = parts[position]
        if specification != "s" and not isinstance(value, int):
            give_up()
        result += text + (str(value) if specification == "s" else format(value, specification))
    return result + parts[-1][0]


@implements(str.join)
def join(separator: Any, iterable: Any) -> Any:
    parts = (
        iterable if is_indexable(iterable) and not isinstance(iterable, range) else list(iterable)
    )
    if is_known(separator) and not separator:
        text = from_characters(parts)
        if text is not None:
            return text
    result = ""
    for position, part in enumerate(parts):
        if not isinstance(part, str):
            raise TypeError
        result = result + separator + part if position else part
    return result


def _text(value: Any) -> Any:
    if not isinstance(value, str):
        give_up()
    return value


def _is_at(text: Any, part: Any, position: Any) -> Any:
    return all(text[position + offset] == part[offset] for offset in range(len(part)))


@implements(str.find)
def find(text: Any, part: Any, start: Any = 0, stop: Any = None) -> Any:
    if start or stop is not None:
        position = -1 if start > len(text) else find(text[start:stop], part)
        if not part:
            give_up()
        return position if position < 0 else position + len(text[:start])
    if len(_text(part)) == 1:
        position = quick_index(text, part[0])
        if position is not None:
            return position
    for position in range(len(text) - len(part) + 1):
        if _is_at(text, part, position):
            return position
    return -1


@implements(str.rfind)
def rfind(text: Any, part: Any) -> Any:
    position = find(text[::-1], _text(part)[::-1])
    return -1 if position < 0 else within(len(text) - len(part) - position, 0, len(text))


@implements(str.index)
def index(text: Any, *arguments: Any) -> Any:
    return _found(find(text, *arguments))


@implements(str.rindex)
def rindex(text: Any, part: Any) -> Any:
    return _found(rfind(text, part))


def _found(position: Any) -> Any:
    if position < 0:
        raise ValueError
    return position


@implements(str.__contains__)
def contains(text: Any, part: Any) -> Any:
    if len(_text(part)) == 1:
        found = quick_contains(text, part[0])
        if found is not None:
            return found
    return find(text, part) >= 0


def _occurrences(text: Any, part: Any) -> Any:
    """Where a part occurs, without overlaps."""
    if not _text(part):
        give_up()
    free = 0
    for position in range(len(text) - len(part) + 1):
        if position >= free and _is_at(text, part, position):
            yield position
            free = position + len(part)


@implements(str.count)
def count(text: Any, part: Any, start: Any = None, stop: Any = None) -> Any:
    if start is not None or stop is not None:
        return count(text[start:stop], part)
    if len(_text(part)) == 1:
        found = quick_count(text, part[0])
        if found is not None:
            return found
    return within(sum(1 for _ in _occurrences(text, part)), 0, len(text))


@implements(str.startswith)
def startswith(text: Any, prefix: Any, start: Any = 0) -> Any:
    if isinstance(prefix, tuple):
        return any(startswith(text, each, start) for each in prefix)
    return start <= len(text) and text[start:][: len(_text(prefix))] == prefix


@implements(str.endswith)
def endswith(text: Any, suffix: Any) -> Any:
    if isinstance(suffix, tuple):
        return any(endswith(text, each) for each in suffix)
    return len(_text(suffix)) <= len(text) and text[len(text) - len(suffix) :] == suffix


@implements(str.removeprefix)
def removeprefix(text: Any, prefix: Any) -> Any:
    return text[len(prefix) :] if startswith(text, _text(prefix)) else text


@implements(str.removesuffix)
def removesuffix(text: Any, suffix: Any) -> Any:
    return text[: len(text) - len(suffix)] if endswith(text, _text(suffix)) else text


@implements(str.replace)
def replace(text: Any, old: Any, new: Any, count: Any = -1) -> Any:
    if count == 1:
        position = find(text, old)
        return text if position < 0 else text[:position] + new + text[position + len(old) :]
    if count < 0 and len(_text(old)) == len(_text(new)) == 1:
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


@implements(str.split)
def split(text: Any, sep: Any = None) -> Any:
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
    if not _text(separator):
        raise ValueError
    position = find(text, separator)
    if position < 0:
        return text, "", ""
    return text[:position], separator, text[position + len(separator) :]


@implements(str.lstrip)
def lstrip(text: Any, characters: Any = None) -> Any:
    for position, each in enumerate(text):
        if not (each.isspace() if characters is None else each in characters):
            return text[position:]
    return ""


@implements(str.rstrip)
def rstrip(text: Any, characters: Any = None) -> Any:
    return lstrip(text[::-1], characters)[::-1]


@implements(str.strip)
def strip(text: Any, characters: Any = None) -> Any:
    return rstrip(lstrip(text, characters), characters)


def _padding(text: Any, width: Any, fill: Any) -> Any:
    if len(_text(fill)) != 1:
        raise TypeError
    return (fill * width)[len(text) :] if is_known(width) else fill * (width - len(text))


@implements(str.rjust)
def rjust(text: Any, width: Any, fill: Any = " ") -> Any:
    return of_length(_padding(text, width, fill) + text, max(width, len(text)))


@implements(str.ljust)
def ljust(text: Any, width: Any, fill: Any = " ") -> Any:
    return of_length(text + _padding(text, width, fill), max(width, len(text)))


@implements(str.zfill)
def zfill(text: Any, width: Any) -> Any:
    if text and text[0] in "+-":
        return text[0] + text[1:].rjust(width - 1, "0")
    return text.rjust(width, "0")


@implements(str.translate)
def translate(text: Any, table: Any) -> Any:
    return "".join([tabulated(str.translate, each, table) or "" for each in text])


def _by_character(method: Any) -> Any:
    def convert(text: Any) -> Any:
        if "\N{GREEK CAPITAL LETTER SIGMA}" in text:
            give_up()  # its lower case depends on its neighbours
        return "".join([method(each) for each in text])

    return convert


def _of_every_character(method: Any) -> Any:
    def test(text: Any) -> Any:
        return len(text) > 0 and all(method(each) for each in text)

    return test


for _method in (str.lower, str.upper, str.swapcase, str.casefold):
    implements(_method)(_by_character(_method))
for _method in (str.isalnum, str.isalpha, str.isdecimal, str.isdigit, str.isnumeric, str.isspace):
    implements(_method)(_of_every_character(_method))


@implements(str.islower)
def islower(text: Any) -> Any:
    return any(each.islower() for each in text) and not any(each.istitle() for each in text)


@implements(str.isupper)
def isupper(text: Any) -> Any:
    spoilt = any(each.islower() or each.istitle() != each.isupper() for each in text)
    return not spoilt and any(each.isupper() for each in text)
