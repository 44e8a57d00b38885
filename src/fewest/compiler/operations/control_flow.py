"""Control flow: labels, branches and loops.

At a merge, each slot that differs between the paths gets the join of its shapes. Loop variables get
their shapes by iterating to a fixed point, with widening so that it is reached quickly.
"""

import contextlib
import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NoReturn

from fewest.compiler.backend.builder import (
    AbstractState,
    RangeFacts,
    builder,
    checkpoint,
    new_block,
    phi,
)
from fewest.compiler.backend.ir import Operand
from fewest.compiler.errors import NeedsUnrolling, Unreachable, Unsupported
from fewest.compiler.operations.state_parts import note_merge
from fewest.compiler.shapes.base import Leaves, Shape
from fewest.compiler.shapes.joins import (
    join,
    join_all,
    owned_shape,
    shape_of,
    shape_of_contents,
    unbounded,
    widened,
)
from fewest.compiler.shapes.references import ExactShape, OwnedShape, UntrackedShape, cells_in
from fewest.compiler.shapes.scalars import FloatShape, IntShape
from fewest.compiler.values.abstract import (
    INT64_MAX,
    INT64_MIN,
    NONE,
    UNBOUND,
    Cell,
    Int,
    Untracked,
    Value,
)
from fewest.compiler.values.guards import fork

MAX_ATTEMPTS = 24


class Label:
    """A place that paths jump to, each with a value. `drop_dead` drops the variables dead there."""

    def __init__(self, drop_dead: Callable[[], None] | None = None) -> None:
        self.drop_dead = drop_dead
        self.created_at = builder.unit.next_id()

    def jump(self, value: Value = NONE) -> NoReturn:
        self.add_incoming(builder.state, value)
        raise Unreachable

    def add_incoming(self, state: AbstractState | None, value: Value = NONE) -> None:
        """Record a path that jumps here, if there is one."""
        if state is not None:
            state.slots[self] = value
            builder.jumps.append((self, state))

    def run_then_jump(
        self, state: AbstractState | None, action: Callable[[], Value | None]
    ) -> None:
        """Compile an action on a path, if there is one, and then jump here with its result."""
        if state is not None:
            builder.state = state
            try:
                value = action()
            except Unreachable:
                return
            self.add_incoming(builder.state, value or NONE)

    def enter(self) -> Value:
        """Merge the paths that jump here, continue from the merge, and return its value."""
        states = [state for label, state in builder.jumps if label is self]
        if not states:
            raise Unreachable
        builder.jumps[:] = [jump for jump in builder.jumps if jump[0] is not self]
        for builder.state in states:
            if self.drop_dead:
                self.drop_dead()
        if len(states) > 1:
            _merge(states)
        value: Value = builder.state.slots.pop(self, NONE)
        if type(value) is Untracked:
            raise value.refusal()
        return value


def when(
    truth: Int, then: Callable[[], Value | None], otherwise: Callable[[], Value | None]
) -> Value:
    if (answer := truth.refined().known) is not None:
        return (then() if answer else otherwise()) or NONE
    yes, no = fork(truth)
    end = Label()
    end.run_then_jump(yes, then)
    end.run_then_jump(no, otherwise)
    return end.enter()


def each_case(selector: Int, action: Callable[[int], Value | None]) -> Value:
    """`action(selector)`, compiled once for each number that the selector can be."""
    selector, state, end = selector.refined(), builder.state, Label()
    if selector.known is not None:
        return action(selector.known) or NONE
    cases = range(selector.low, selector.high + 1)
    states = [state.copy(new_block()) for _ in cases]
    if len(cases) == 2:
        chosen = builder.compare("eq", selector.ref, cases[0])
    else:
        chosen = builder.binary("sub", selector.ref, cases[0])
    state.block.terminate(*(each.block for each in states), by=chosen)
    for case, each in zip(cases, states, strict=True):
        each.facts = {**state.facts, str(selector.ref): (case, case)}
        end.run_then_jump(each, functools.partial(action, case))
    return end.enter()


def _is_dead(key: Any) -> bool:
    return type(key) is tuple and key[0].finished and key[1] not in key[0].scope.pinned


def _merge(states: list[AbstractState]) -> None:
    first, others = states[0].slots, [state.slots for state in states[1:]]
    slots: dict[Any, Value] = {}
    pending: dict[Any, None] = {}
    for key, value in first.items():
        for other in others:
            if other.get(key) is not value:
                pending[key] = None
                break
        else:
            slots[key] = value
    for other in others:
        pending.update((key, None) for key in other if key not in first)
    everywhere = [key for key in pending if all(key in state.slots for state in states)]
    variables = [key for key in pending if type(key) is tuple and not key[0].finished]
    keys = [key for key in dict.fromkeys(everywhere + variables) if not _is_dead(key)]
    shapes: dict[Any, Shape] = {}
    for key in keys:
        shapes[key] = shape = _common_shape(key, states)
        keys += [cell for cell in cells_in(shape) if cell in pending and cell not in keys]
    arrivals = [arrival for state in states if (arrival := _arrive(state, shapes))]
    if not arrivals:
        raise Unreachable
    block = new_block()
    leaves: Leaves = []
    for column in zip(*(words for _, words in arrivals), strict=True):
        sources = [(word, state.block) for word, (state, _) in zip(column, arrivals, strict=True)]
        leaves.append(column[0] if len(set(column)) == 1 else phi(block, sources))
    for state, _ in arrivals:
        state.block.terminate(block)
    sealed = frozenset().union(*(state.sealed for state, _ in arrivals))
    builder.state = AbstractState(
        block, slots, _common_facts([state.facts for state in states]), sealed
    )
    _assign(shapes, leaves)
    for key in shapes:
        note_merge(slots[key], (state.slots.get(key) for state in states))


def _shape_in(key: Any, value: Value) -> Shape:
    return shape_of_contents(value) if type(key) is Cell else shape_of(value)


def _common_shape(key: Any, states: list[AbstractState]) -> Shape:
    shapes = []
    try:
        for builder.state in states:
            if key in builder.state.slots or type(key) is not Cell:
                shapes.append(_shape_in(key, builder.state.slots.get(key, UNBOUND)))
        return _require_mergeable(join_all(shapes))
    except Unsupported as error:
        return UntrackedShape(Untracked(error))


def _require_mergeable(shape: Shape) -> Shape:
    if type(shape) is ExactShape and not getattr(shape.value, "mergeable", False):
        raise Unsupported("a generator or bound method that is chosen at run time", "use a list")
    for part in shape.parts:
        _require_mergeable(part)
    return shape


def _arrive(state: AbstractState, shapes: dict[Any, Shape]) -> tuple[AbstractState, Leaves] | None:
    """A path and its slots' leaves, after the conversions that it needs."""
    leaves: Leaves = []
    builder.state = state
    try:
        with builder.using(accesses=None):
            for key, shape in shapes.items():
                value = builder.state.slots.get(key, None if type(key) is Cell else UNBOUND)
                if value is None or type(value) is Untracked:  # None: only other paths made it
                    leaves += [0] * shape.size
                else:
                    leaves += shape.leaves_of(value)
    except Unreachable:
        return None
    return builder.state, leaves


def _assign(shapes: dict[Any, Shape], leaves: Sequence[Operand]) -> None:
    source = iter(leaves)
    for key, shape in shapes.items():
        builder.state.slots[key] = shape.build(source)


def _common_facts(all_facts: list[RangeFacts]) -> RangeFacts:
    common = all_facts[0]
    for facts in all_facts[1:]:
        if facts is not common:
            shared = ((ref, common[ref], facts[ref]) for ref in common.keys() & facts.keys())
            common = {ref: (min(a[0], b[0]), max(a[1], b[1])) for ref, a, b in shared}
    return common


class _FixedPoint:
    """The shapes, at a loop's head, of the slots that the loop changes."""

    def __init__(self) -> None:
        self.created_at = builder.unit.next_id()
        self.entry = builder.state.copy(builder.state.block)
        self.shapes: dict[Any, Shape] = {}
        self.changes: dict[Any, int] = {}
        self.sealed = builder.state.sealed
        self.hints: dict[Hashable, Shape] = builder.unit.hints.setdefault(
            (builder.call_stack, "loop"), {}
        )
        # A kernel's numbers gain little from their ranges, and finding those would take a pass.
        for key in builder.loop_variables:
            if key in builder.state.slots:
                self.shapes[key] = _loosest(self._first_guess(key))
        if self.hints:  # an outer loop is compiling this one again
            for key in builder.state.slots:
                if _name(key) in self.hints and not _is_dead(key):
                    with contextlib.suppress(Unsupported):
                        self.shapes[key] = _require_mergeable(self._first_guess(key))

    def has_converged(self, head: dict[Any, Value]) -> bool:
        """Whether the shapes hold the values on the back edge. If not, they are widened."""
        back, settled = builder.state, True
        dropped = {key: UNBOUND for key in head if type(key) is tuple and key not in back.slots}
        for key, value in (back.slots | dropped).items():
            may_differ = value is not head.get(key) or _owns_objects(self.shapes.get(key))
            if may_differ and self._is_older(key):
                settled &= self._widen_for(key, value)
        sealed = frozenset(cell for cell in back.sealed if cell.created_at < self.created_at)
        if not sealed <= self.sealed:
            self.sealed, settled = self.sealed | sealed, False
        return settled

    def _is_older(self, key: Any) -> bool:
        return bool(
            (key[0] if type(key) is tuple else key).created_at < self.created_at
        ) and not _is_dead(key)

    def _widen_for(self, key: Any, value: Value) -> bool:
        old = self.shapes.get(key)
        try:
            new = _require_mergeable(
                self._joined(old or self._first_guess(key), _shape_in(key, value))
            )
        except Unsupported as error:
            new = UntrackedShape(Untracked(error))
        if new == old:
            return True
        self.changes[key] = self.changes.get(key, 0) + 1
        self.shapes[key] = widened(old, new) if old and self.changes[key] > 1 else unbounded(new)
        if _is_plain(self.shapes[key]):
            self.hints[_name(key)] = self.shapes[key]
        return False

    def _first_guess(self, key: Any) -> Shape:
        with builder.using(state=self.entry):
            shape = _shape_in(key, self.entry.slots.get(key, UNBOUND))
        hint = self.hints.get(_name(key))
        if hint is None or hint.family != shape.family:
            return shape
        if not _owns_objects(hint):
            return join(hint, shape)
        # A mere guess may not move an object, since a change to it would pass for one to a new one.
        return shape if builder.accesses is not None else join(hint, owned_shape(shape))

    def _joined(self, old: Shape, arriving: Shape) -> Shape:
        shape = join(old, arriving)
        if any(cell.created_at > self.created_at for cell in cells_in(shape)):
            return join(owned_shape(old), owned_shape(arriving))
        return shape

    def carried_leaves(self) -> tuple[AbstractState, Leaves] | None:
        """The current path's leaves for the head, objects last since variables may take them."""
        self.shapes = dict(sorted(self.shapes.items(), key=lambda item: type(item[0]) is Cell))
        return _arrive(builder.state, self.shapes)

    def lost_nothing(self, head: dict[Any, Value]) -> bool:
        """Whether `carried_leaves` moved no object that the loop's head still refers to."""
        lost = [
            (key, value)
            for key, value in builder.state.slots.items()
            if type(value) is Untracked
            and self._is_older(key)
            and type(head.get(key)) is not Untracked
        ]
        self.shapes.update((key, UntrackedShape(value)) for key, value in lost)
        sealed = (
            frozenset(cell for cell in builder.state.sealed if cell.created_at < self.created_at)
            - self.sealed
        )
        self.sealed |= sealed
        return not lost and not sealed


def _loosest(shape: Shape) -> Shape:
    if type(shape) is not IntShape or shape.kind is float:
        return FloatShape() if shape.kind is float else shape
    return IntShape(bool, 0, 1) if shape.kind is bool else IntShape(int, INT64_MIN, INT64_MAX)


def _is_plain(shape: Shape) -> bool:
    return not isinstance(shape, ExactShape) and all(map(_is_plain, shape.parts))


def _owns_objects(shape: Shape | None) -> bool:
    return shape is not None and (type(shape) is OwnedShape or any(map(_owns_objects, shape.parts)))


def _name(key: Any) -> Hashable:
    """A name for a slot that stays the same when an outer loop is compiled again."""
    return (key[0].scope, key[1]) if type(key) is tuple else getattr(key, "site", None)


def loop(iteration: Callable[[Leaves], Leaves], *initial: Operand) -> NoReturn:
    """Repeat `words = iteration(words)` until it jumps out."""
    fixed_point, rollback = _FixedPoint(), checkpoint()
    builder.unit.loops += 1
    for _ in range(MAX_ATTEMPTS):
        if _attempt(fixed_point, iteration, initial):
            raise Unreachable
        rollback()
    raise NeedsUnrolling(
        "a loop whose variables keep changing their types", "keep each variable to one type"
    )


def _attempt(
    fixed_point: _FixedPoint, iteration: Callable[[Leaves], Leaves], initial: Sequence[Operand]
) -> bool:
    if (arrival := fixed_point.carried_leaves()) is None:
        return True
    (before, leaves), block = arrival, new_block()
    for key in fixed_point.shapes:
        if (
            type(lost := before.slots.get(key)) is Untracked
            and type(fixed_point.shapes[key]) is not UntrackedShape
        ):
            fixed_point.shapes[key] = UntrackedShape(lost)
            return False
    before.block.terminate(block)
    words: Leaves = [phi(block, [(word, before.block)]) for word in (*initial, *leaves)]
    builder.state = before.copy(block)
    fixed_point.sealed = builder.state.sealed = before.sealed | fixed_point.sealed
    _assign(fixed_point.shapes, words[len(initial) :])
    head, count = builder.state.slots.copy(), len(builder.accesses or ())
    try:
        with builder.using(loop_depth=builder.loop_depth + 1):
            words = iteration(words[: len(initial)])
    except Unreachable:
        return True
    if not fixed_point.has_converged(head):
        return False
    if (arrival := fixed_point.carried_leaves()) is None:
        return True
    if not fixed_point.lost_nothing(head):
        return False
    back, leaves = arrival
    if builder.accesses:  # in the next iteration, each of them follows all the others
        builder.accesses += [it for it in dict.fromkeys(builder.accesses[count:]) if it[0] in head]
    back.block.terminate(block)
    for node, word in zip(block.phis, [*words, *leaves], strict=True):
        node.sources.append((word, back.block))
    return True
