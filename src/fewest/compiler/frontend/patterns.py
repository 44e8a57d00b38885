"""The patterns of a match statement."""

import ast
import functools
from collections.abc import Sequence
from typing import Any, TypeAlias

from fewest.compiler.backend.builder import builder
from fewest.compiler.environment import environment
from fewest.compiler.errors import OnceCompiled, Unsupported
from fewest.compiler.frontend.expressions import Expressions, require
from fewest.compiler.operations import attributes, comparisons, containers
from fewest.compiler.operations.control_flow import Label
from fewest.compiler.operations.dispatch import by_kind, is_mixed, overrides, run
from fewest.compiler.operations.reordering import without_effects
from fewest.compiler.values import integers
from fewest.compiler.values.abstract import Cell, Items, Value, known, refine, wrap
from fewest.compiler.values.guards import fail

Captures: TypeAlias = dict[str, Value]

_MATCH_THEMSELVES = (bool, int, float, str, bytes, tuple, list, set, frozenset, dict)
_IS_SEQUENCE = 1 << 5
"""The flag of a type that CPython asks for. Some releases of NumPy set it on arrays."""


class Patterns(Expressions):
    def match(self, pattern: Any, subject: Value, missed: Label) -> Captures:
        """Go on with what a pattern captures if it matches, and jump if not."""
        subject = refine(subject)
        if isinstance(pattern, ast.MatchValue):
            require(comparisons.equal(subject, self.visit(pattern.value)), missed)
        elif isinstance(pattern, ast.MatchSingleton):
            require(comparisons.identical(subject, wrap(pattern.value)), missed)
        elif isinstance(pattern, (ast.MatchAs, ast.MatchStar)):
            inner = getattr(pattern, "pattern", None)
            captures = self.match(inner, subject, missed) if inner else {}
            return captures | {pattern.name: subject} if pattern.name else captures
        elif isinstance(pattern, ast.MatchOr):
            return self._first_of(pattern.patterns, subject, missed)
        elif is_mixed(subject):
            names: list[str] = []
            merged = by_kind(
                subject, lambda each: _listed(self.match(pattern, each, missed), names)
            )
            return dict(zip(names, containers.spread(merged), strict=True))
        elif isinstance(pattern, ast.MatchSequence):
            return self._sequence(pattern.patterns, subject, missed)
        elif isinstance(pattern, ast.MatchClass):
            return self._instance(pattern, subject, missed)
        else:
            raise Unsupported("a mapping pattern", "use `in` and indexing")
        return {}

    def _all(self, patterns: Sequence[Any], subjects: Sequence[Value], missed: Label) -> Captures:
        captures: Captures = {}
        for pattern, subject in zip(patterns, subjects, strict=True):
            captures |= self.match(pattern, subject, missed)
        return captures

    def _first_of(self, patterns: Sequence[Any], subject: Value, missed: Label) -> Captures:
        matched, names = Label(), list[str]()

        def attempt(pattern: Any, following: Label) -> Value:
            return _listed(self.match(pattern, subject, following), names)

        def alternatives() -> None:
            for pattern in patterns:
                following = Label()
                matched.run_then_jump(builder.state, functools.partial(attempt, pattern, following))
                following.enter()
            missed.jump()

        matched.run_then_jump(builder.state, alternatives)
        return dict(zip(names, containers.spread(matched.enter()), strict=True))

    def _sequence(self, patterns: Sequence[Any], subject: Value, missed: Label) -> Captures:
        kind = subject.kind
        environment().is_subclass(kind, Sequence)  # registering a class with it sets the flag
        if not kind.__flags__ & _IS_SEQUENCE:
            missed.jump()
        stars = [index for index, each in enumerate(patterns) if isinstance(each, ast.MatchStar)]
        if overrides(kind, "__iter__", "__len__", "__getitem__"):  # CPython calls only some
            raise OnceCompiled(f"a sequence pattern for a {kind.__name__}", "match a tuple")
        length = run(len, subject)
        fits = (
            integers.at_most(len(patterns) - 1, length)
            if stars
            else integers.equal(length, len(patterns))
        )
        require(fits, missed)
        items = containers.unpack(subject, len(patterns), *stars)
        if type(subject) is not Cell or not stars or patterns[stars[0]].name:
            return self._all(patterns, items, missed)
        names: list[str] = []  # beside `*_`, CPython reads each item only when it comes to it
        found, _ = without_effects(lambda: _listed(self._all(patterns, items, missed), names))
        return dict(zip(names, containers.spread(found), strict=True))

    def _instance(self, pattern: ast.MatchClass, subject: Value, missed: Label) -> Captures:
        kind = self.visit(pattern.cls)
        positional = getattr(known(kind), "__match_args__", ())
        has_names = type(positional) is tuple and {str}.issuperset(map(type, positional))
        if not issubclass(kind.kind, type) or not has_names:
            raise OnceCompiled("this class pattern", "name one class, or use isinstance")
        require(run(isinstance, subject, kind), missed)
        if (
            not hasattr(known(kind), "__match_args__")
            and len(pattern.patterns) == 1
            and issubclass(known(kind), _MATCH_THEMSELVES)
        ):
            parts, names = [subject], pattern.kwd_attrs
        else:
            parts, names = [], [*positional[: len(pattern.patterns)], *pattern.kwd_attrs]
        patterns = [*pattern.patterns, *pattern.kwd_patterns]
        if len(parts) + len(set(names)) != len(patterns):
            fail()
        with builder.using(handlers=((AttributeError, missed),)):
            parts += [attributes.get(subject, name) for name in names]
        return self._all(patterns, parts, missed)


def _listed(captures: Captures, names: list[str]) -> Value:
    """Captures as one value, so that they can cross a merge. `names` learns their order."""
    names[:] = sorted(captures)
    return Items(tuple, tuple(captures[name] for name in names))
