"""Rules that are kept from call to call see a change, by whatever way it reaches them."""

import collections
import dataclasses
import enum
import functools
import sys
import types

import pytest
from agreement import SIZE, check

import fewest
from fewest.states.reuse import cache

STEP = 1
settings_module = types.ModuleType("settings_module")


def set_global(value):
    global STEP
    STEP = value


def a_global():
    return lambda x: [(x + STEP) % SIZE], set_global


def a_cell():
    step = 1

    def change(value):
        nonlocal step
        step = value

    return lambda x: [(x + step) % SIZE], change


def a_default():
    def moves(x, step=1):
        return [(x + step) % SIZE]

    return moves, lambda value: setattr(moves, "__defaults__", (value,))


def a_keyword_default():
    def moves(x, *, step=1):
        return [(x + step) % SIZE]

    return moves, lambda value: moves.__kwdefaults__.update(step=value)


def attribute_of(owner):
    return lambda x: [(x + owner.step) % SIZE], lambda value: setattr(owner, "step", value)


def a_class_member():
    return attribute_of(type("Level", (), {}))


def an_instance_attribute():
    return attribute_of(type("Level", (), {})())


def a_slot():
    return attribute_of(type("Level", (), {"__slots__": ("step",)})())


def a_namespace():
    return attribute_of(types.SimpleNamespace())


def a_namespace_in_a_dict():
    level = type("Level", (), {})()
    level.settings = types.SimpleNamespace()
    return lambda x: [(x + level.__dict__["settings"].step) % SIZE], attribute_of(level.settings)[1]


def the_dict_of_a_module():
    return lambda x: [(x + settings_module.__dict__["step"]) % SIZE], a_module_attribute()[1]


def a_class_with_a_built_in_constructor():
    return attribute_of(type("Level", (), {"__new__": object.__new__}))


def a_module_attribute():
    return attribute_of(settings_module)


def a_function_attribute():
    return attribute_of(lambda: None)


def an_enum_attribute():
    return attribute_of(enum.Enum("Side", "LEFT").LEFT)


def a_mutable_dataclass():
    return attribute_of(dataclasses.make_dataclass("Level", ["step"])(1))


def an_inherited_member():
    base = type("Base", (), {})
    return attribute_of(type("Level", (base,), {})())[0], attribute_of(base)[1]


def a_method():
    class Level:
        def moves(self, x):
            return [(x + self.step) % SIZE]

    level = Level()
    return level.moves, attribute_of(level)[1]


def an_instance_that_is_also_in_a_list():
    level = type("Level", (), {})()
    levels = [level, type("Other", (), {"step": 0})()]

    def moves(x):
        return [(x + level.step) % SIZE] if levels[0] is level else []

    return moves, attribute_of(level)[1]


def either_of_two_instances():
    kind = type("Level", (), {})
    even, odd = kind(), kind()
    odd.step = 2

    def moves(x):
        step = (odd if x % 2 else even).step
        return [(x + step) % SIZE] if isinstance(step, int) else []

    return moves, attribute_of(even)[1]


def a_partial():
    moves = functools.partial(lambda x, step: [(x + step) % SIZE])
    return moves, lambda value: moves.keywords.update(step=value)


def a_helper():
    helpers = {1: lambda x: x + 1, 2: lambda x: x + 2, 3: lambda x: x + 3, 5: lambda x: x + 5}

    def helper(x):
        return x

    def change(value):
        helper.__code__ = helpers[value].__code__

    return lambda x: [helper(x) % SIZE], change


def a_builtin():
    def change(value):
        globals().pop("abs", None)
        if value != 5:
            globals()["abs"] = lambda x: x + value

    return lambda x: [abs(x + 1) % SIZE], change


def an_import():
    def moves(x):
        import settings_module

        return [(x + settings_module.step) % SIZE]

    def change(value):
        sys.modules["settings_module"] = module = types.ModuleType("settings_module")
        module.step = value

    return moves, change


def a_variable_that_only_cpython_reads():
    class Name(enum.Enum):
        A = 1

        def __str__(self):
            return "x" * STEP

    return lambda x: [(x + len(str(Name.A)) + 0 * STEP) % SIZE], set_global


def item_of(container, key=0):
    return lambda x: [(x + container[key]) % SIZE], lambda it: container.__setitem__(key, it)


def a_nested_list():
    inner = [1]
    outer = ({"steps": inner},)
    return lambda x: [(x + outer[0]["steps"][0]) % SIZE], item_of(inner)[1]


def a_deque():
    return item_of(collections.deque([1]))


def a_counter():
    return item_of(collections.Counter())


def a_view():
    steps = {0: 1}
    view = steps.values()
    return lambda x: [(x + step) % SIZE for step in view], item_of(steps)[1]


def a_bound_builtin():
    steps = {0: 1}
    get = steps.get
    return lambda x: [(x + get(0)) % SIZE], item_of(steps)[1]


def the_order_of_a_dict():
    steps = {}

    def change(value):
        steps.clear()
        steps.update(dict.fromkeys(sorted((1, 2, 3, 5), key=lambda each: each != value)))

    def moves(x):
        for step in steps:
            return [(x + step) % SIZE]
        return []

    return moves, change


def a_type():
    box = [1]

    def moves(x):
        return [(x + (type(box[0]) is int) + 2 * (type(box[0]) is bool) + 3) % SIZE]

    return moves, lambda value: box.__setitem__(0, {1: 1, 2: True, 3: 1.0, 5: 1}[value])


def an_identity():
    first, second = [0], [0]

    def change(value):
        nonlocal second
        second = first if value % 2 else [0]

    return lambda x: [(x + 1 + (first is second)) % SIZE], change


@pytest.mark.parametrize(
    "make",
    [
        *(a_global, a_cell, a_default, a_keyword_default, a_class_member, an_instance_attribute),
        *(a_slot, a_namespace, a_module_attribute, a_function_attribute, an_enum_attribute),
        *(a_mutable_dataclass, an_inherited_member, a_method, an_instance_that_is_also_in_a_list),
        *(either_of_two_instances, a_partial, a_helper, a_builtin, an_import, a_nested_list),
        *(a_variable_that_only_cpython_reads, a_deque, a_counter, a_view, a_bound_builtin),
        *(the_order_of_a_dict, a_type, an_identity, a_namespace_in_a_dict, the_dict_of_a_module),
        a_class_with_a_built_in_constructor,
    ],
)
def test_a_change_between_calls_is_seen(make):
    moves, change = make()
    for value in (1, 2, 3, 1, 5):
        change(value)
        try:
            check(moves)
        except fewest.NotCompilable:
            assert make in (a_function_attribute, a_namespace, an_enum_attribute)


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(cache, "MAX_KEPT_BYTES", 1)
    for value in (1, 2, 3):
        moves, change = a_class_member()
        change(value)
        check(moves)
    assert sum(len(family.variants) for family in cache._families.values()) == 1
