"""The built-ins and library functions that rewritten code may call."""

import copy
import dataclasses
import functools
import itertools
import math
import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fewest.heuristics.errors import NotDerivable
from fewest.heuristics.lifting.hooks import OPERATORS, Hooks
from fewest.heuristics.lifting.symbolic import Text, Unknown, apply, force, is_atom
from fewest.model.moves import Move

# These only move their arguments' items about, or ask them through their special methods.
_AS_THEY_ARE = (
    *(tuple, list, dict, deque, Move, slice, zip, enumerate, reversed, next),
    *(sorted, min, max, any, all, abs, filter, dataclasses.replace),
    *(itertools.chain, itertools.islice, itertools.pairwise, itertools.zip_longest),
    *(itertools.compress, functools.reduce),
    *(operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge, operator.neg),
)
_OF_ATOMS = (ord, chr, round, math.isqrt, math.sqrt, math.gcd, math.floor, math.ceil, operator.not_)
_MULTIPLYING = (itertools.product, itertools.permutations, itertools.combinations, itertools.repeat)


def _accumulate(iterable: Iterable[Any], func: Any = None, *, initial: Any = None) -> Any:
    """The real one asks whether `initial` is None, which no special method can answer."""
    return itertools.accumulate(iterable, force(func), initial=force(initial))


def _sum(iterable: Iterable[Any], /, start: Any = 0) -> Any:
    """From Python 3.12 the real one rounds floats in another way once it meets an unknown."""
    items = [start, *iterable]
    items = list(map(force, items)) if float in map(type, items) else items
    return sum(items[1:], items[0])


class Library:
    """Finds the safe counterpart of a function or type, by its identity."""

    def __init__(self, hooks: Hooks) -> None:
        self._hooks = hooks
        hooks.constructors |= {
            int: functools.partial(apply, int),
            bool: functools.partial(apply, bool),
            set: lambda *items: hooks.ordered(set(*items), *items),
            frozenset: lambda *items: hooks.ordered(frozenset(*items), *items),
            str: lambda value="": hooks.format(value, ord("s")),
        }
        hooks.class_methods[itertools.chain, "from_iterable"] = itertools.chain.from_iterable
        counterparts: dict[Any, Any] = {
            **{each: each for each in (*_AS_THEY_ARE, *hooks.constructors)},
            **{each: functools.partial(apply, each) for each in _OF_ATOMS},
            **{each: functools.partial(self._metered, each) for each in _MULTIPLYING},
            **{
                getattr(operator, f"__{special}__"): functools.partial(hooks.binary, name)
                for name, special in OPERATORS.items()
            },
            len: lambda value: apply(len, value) if type(value) is Unknown else len(value),
            divmod: self._divmod,
            sum: _sum,
            map: lambda function, *iterables: map(hooks.callable(function), *iterables),
            functools.partial: lambda function, /, *given, **named: functools.partial(
                hooks.callable(function), *given, **named
            ),
            iter: lambda iterable: iter(iterable),  # not the form that may never end
            itertools.accumulate: _accumulate,
            range: self._range,
            type: self._type,
            isinstance: self._isinstance,
            operator.getitem: hooks.item,
            operator.itemgetter: self.itemgetter,
            copy.copy: self._copy,
            copy.deepcopy: lambda value: self._deepcopy(value, {}),
        }
        self._counterparts = {id(original): safe for original, safe in counterparts.items()}

    def find(self, original: Any) -> Any:
        """The counterpart, or None."""
        return self._counterparts.get(id(original))

    def itemgetter(self, *keys: Any) -> Callable[[Any], Any]:
        """As `operator.itemgetter`."""
        item = self._hooks.item
        if len(keys) == 1:
            return lambda container: item(container, keys[0])
        return lambda container: tuple(item(container, key) for key in keys)

    def _metered(
        self, make: Callable[..., Iterable[Any]], *given: Any, **named: Any
    ) -> Iterator[Any]:
        return (item for item in make(*given, **named) if self._hooks.step())

    def _divmod(self, left: Any, right: Any) -> Any:
        if not self._hooks.classes.isdisjoint((type(left), type(right))):
            return divmod(left, right)
        return self._hooks.binary("FloorDiv", left, right), self._hooks.binary("Mod", left, right)

    def _range(self, *bounds: Any) -> range:
        numbers = range(*bounds)
        self._hooks.spend(len(numbers) // 8)
        return numbers

    def _type(self, value: Any) -> Any:
        if self._hooks.may_be_defaultdict(value):
            raise NotDerivable("the rules ask for the type of a defaultdict")
        kind = value.decide(type) if type(value) is Unknown else type(value)
        kind = str if kind is Text else kind
        if self.find(kind) is kind or kind in self._hooks.classes or is_atom(force(value)):
            return kind
        raise NotDerivable(f"the rules ask for the type of a {kind.__name__}")

    def _isinstance(self, value: Any, kinds: Any) -> bool:
        return issubclass(self._type(value), kinds)

    def _copy(self, value: Any) -> Any:
        if type(value) in (list, dict, set, deque):
            return value.copy()
        return value if type(value) is tuple else self._deepcopy(value, {})

    def _deepcopy(self, value: Any, copies: dict[int, Any]) -> Any:
        self._hooks.spend()
        if is_atom(value) or type(value) in (Unknown, Text):
            return value
        if type(value) not in (list, tuple):
            raise NotDerivable(f"the rules copy a {type(value).__name__}")
        if id(value) not in copies:
            copies[id(value)] = type(value)(self._deepcopy(item, copies) for item in value)
        return copies[id(value)]
