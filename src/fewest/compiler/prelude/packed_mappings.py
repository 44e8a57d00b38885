"""Looking a state up in a `Distances`, as a pattern database, without copying the table."""

from typing import Any

from fewest.compiler.backend.builder import builder, pointer, stack_words, store_word, switch
from fewest.compiler.environment import environment
from fewest.compiler.errors import Unsupported
from fewest.compiler.operations.arithmetic import fall_back
from fewest.compiler.operations.comparisons import leaves_for_search
from fewest.compiler.operations.control_flow import each_case
from fewest.compiler.operations.dispatch import implements, primitive
from fewest.compiler.operations.hashing import note_hashed_types, require_hashable
from fewest.compiler.shapes.base import FitCheck
from fewest.compiler.shapes.ranges import has_ranges
from fewest.compiler.values import floats
from fewest.compiler.values.abstract import Const, Items, Symbol, Value, known, refine, wrap
from fewest.compiler.values.memory import ConstantTable
from fewest.model.packed_mapping import PackedMapping


@implements(PackedMapping.__contains__)
def contains(mapping: Any, state: Any) -> Any:
    return _find(mapping, state)[0] >= 0


@implements(PackedMapping.__getitem__, raises=KeyError)
def item(mapping: Any, state: Any) -> Any:
    cost, has_floats, has_integers = _find(mapping, state)
    if not cost >= 0:
        raise KeyError(state)
    return _typed(cost, has_floats, has_integers)


@implements(PackedMapping.get, keywords=True)
def get(mapping: Any, key: Any, default: Any = None) -> Any:
    cost, has_floats, has_integers = _find(mapping, key)
    return _typed(cost, has_floats, has_integers) if cost >= 0 else default


def _typed(cost: Any, has_floats: Any, has_integers: Any) -> Any:
    if not has_floats:
        return int(cost)
    if cost == 0 or (has_integers and cost.is_integer()):
        fall_back()  # only CPython knows whether it is an int
    return cost


@primitive(split=1)
def _find(mapping: Value, state: Value) -> Value:
    """The cost as a float, or a NaN if the state is absent, and the types of the costs."""
    mapping = refine(mapping)
    if type(mapping) is Symbol:
        options = mapping.options
        return each_case(mapping.index, lambda index: _find(Const(options[index]), state))
    table = known(mapping)
    if not isinstance(table, PackedMapping):
        raise Unsupported("a Distances that is made or copied in the rules", "make it beforehand")
    lookup = table._lookup or vars(table).setdefault("_lookup", table._make_lookup())
    if lookup.layout.overflow is not None:
        raise Unsupported(
            "a Distances whose states hold very large integers", "copy it with dict(...)"
        )
    if has_ranges(lookup.layout.shape):
        raise Unsupported("a Distances whose states hold ranges", "use tuples")
    environment().is_portable = False
    require_hashable(state)
    if lookup.layout.has_written_hash:
        note_hashed_types(lookup.layout.shape)
    shape, fit = lookup.layout.shape, FitCheck(strict=False)
    code = shape.encode(iter(leaves_for_search(shape, state, fit))).resized(
        64 * lookup.layout.words
    )
    # As a table, the addresses stay out of the machine code, which another process can then reuse.
    addresses = ConstantTable([lookup.code, lookup.data], bounds=(0, (1 << 63) - 1))
    packed = builder.to_address(stack_words(lookup.layout.words))

    def call() -> list[Any]:
        for index, word in enumerate(code.parts()):
            store_word(packed, index, word)
        function, data = (addresses.load(index).ref for index in range(2))
        return [builder.call_indirect(pointer(function), data, packed)]

    [bits] = switch(fit.ok.ref, [lambda: [-1], call])
    types = wrap(lookup.has_floats), wrap(lookup.has_integers)
    return Items(tuple, (floats.from_bits(bits), *types))
