"""Turning values into text."""

import enum
from typing import Any

from fewest.compiler.operations.arithmetic import as_built_in, fall_back
from fewest.compiler.operations.builtins import inherits, is_known, refuse, special, written_by_user
from fewest.compiler.operations.dict_set import kind_of
from fewest.compiler.operations.dispatch import implements
from fewest.compiler.operations.hashing import has_plain_text, is_hashing
from fewest.compiler.operations.strings import digits, format_parts, percent_parts, template_parts
from fewest.compiler.prelude.hashes import Text


def _number(number: int, base: Any = 10, least: Any = 1, prefix: Any = "", plus: Any = "") -> Any:
    if number < 0:
        return "-" + prefix + digits(-number, base, least - 1)
    return plus + prefix + digits(number, base, least - len(plus))


@implements(str)
def str_(value: Any) -> Any:
    if kind_of(value) is str or kind_of(value) is Text:
        return value
    if written_by_user(value, "__str__"):
        return _text(special(value, "__str__"))
    if _is_never_read(value):
        return Text()
    if not inherits(value, "__str__", object):
        refuse("turning such a value into text", "use a tuple in place of the text")
    return repr(value)


def _text(result: Any) -> Any:
    """A plain string. CPython rejects any other result, or keeps its subclass."""
    return result if kind_of(result) is str or kind_of(result) is Text else fall_back()


def _is_never_read(value: Any) -> Any:
    """Whether the text of a value will only be hashed. That of an integer may be parsed again."""
    return is_hashing() and not isinstance(value, int) and has_plain_text(value)


@implements(repr)
def repr_(value: Any) -> Any:
    if type(value) is bool:
        return "True" if value else "False"
    if type(value) is int:
        return _number(value)
    if written_by_user(value, "__repr__"):
        return _text(special(value, "__repr__"))
    if _is_never_read(value):
        return Text()
    if type(value) is tuple and is_known(len(value)) and len(value) > 1:
        return "(" + ", ".join([repr(item) for item in value]) + ")"
    refuse("turning such a value into text", "use a tuple in place of the text")


@implements(format)
def format_(value: Any, specification: Any = "") -> Any:
    if kind_of(specification) is not str:
        fall_back()
    if written_by_user(value, "__format__"):
        return _text(special(value, "__format__", specification))
    if inherits(value, "__format__", enum.Enum):
        return format(str(value), specification)
    if not inherits(value, "__format__", object, int, str):
        refuse("formatting such a value", "use a tuple in place of the text")
    if specification == "":
        return str(value)
    fill, align, sign, zeros, width, style = format_parts(specification)
    if isinstance(value, str) and not sign and not zeros and style in ("", "s"):
        if type(value) is not str and len(value) >= max(width, 1):
            return value  # CPython gives back the very object
        value = as_built_in(value)
        return value.rjust(width, fill) if align == ">" else value.ljust(width, fill)
    if not (type(value) is int or type(value) is bool) or style == "s" or (zeros and align):
        refuse("this format", "use str(), with rjust or zfill")
    text = _number(value, _BASES[style], width if zeros else 1, plus=sign)
    if zeros or not width:
        return text
    return text.ljust(width, fill) if align == "<" else text.rjust(width, fill)


_BASES = {"": 10, "d": 10, "b": 2, "o": 8, "x": 16}


@implements(bin)
def bin_(number: int) -> Any:
    return _number(number, 2, prefix="0b")


@implements(oct)
def oct_(number: int) -> Any:
    return _number(number, 8, prefix="0o")


@implements(hex)
def hex_(number: int) -> Any:
    return _number(number, 16, prefix="0x")


@implements(str.format, keywords=True)
def format_template(template: Any, /, *values: Any, **named: Any) -> Any:
    result, parts = "", template_parts(template)
    for position, (text, field, specification, conversion) in enumerate(parts):
        result += text
        if field is not None:
            value = values[field] if isinstance(field, int) else named[field]
            piece = format(str(value) if conversion else value, specification)
            # CPython gives back the very object that makes up the whole text.
            if kind_of(piece) not in (str, Text) and position == len(parts) - 1 and not result:
                fall_back()
            result += as_built_in(piece)
        elif len(parts) == 1:
            _text(template)
    return result


@implements(str.__mod__)
def percent_template(template: Any, operand: Any) -> Any:
    values, parts = operand if isinstance(operand, tuple) else (operand,), percent_parts(template)
    if len(values) != len(parts) - 1 or kind_of(template) is not str:
        fall_back()
    result = ""
    for position, value in enumerate(values):
        text, specification = parts[position]
        if specification != "s" and not isinstance(value, int):
            fall_back()
        result += text + (
            str(value) if specification == "s" else format(as_built_in(value), specification)
        )
    return result + parts[-1][0]
