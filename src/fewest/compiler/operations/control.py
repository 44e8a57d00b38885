"""Where paths part and meet: labels, branches and loops.

Where paths meet, each slot that differs gets the shape that holds all its values. A loop's body is
compiled again until the shapes at its head hold whatever comes round.
"""

import contextlib
import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NoReturn

from fewest.compiler.code.cursor import Facts, Flow, at, checkpoint, emit, new_block, phi
from fewest.compiler.code.ir import Operand
from fewest.compiler.errors import NeedsUnrolling, Unreachable, Unsupported
from fewest.compiler.shapes.base import Leaves, Shape
from fewest.compiler.shapes.cells import ExactShape, GoneShape, cells_in
from fewest.compiler.shapes.joins import join, join_all, lengthened, owned, shape_of, widened
from fewest.compiler.values.guards import fork
from fewest.compiler.values.kinds import NONE, UNBOUND, Cell, Gone, Int, Value

MOST_ATTEMPTS = 24
_ABSENT = Gone("an object that another path made")


class Label:
    """A place that paths jump to, each with a value. `tidy` drops the variables dead there."""

    def __init__(self, tidy: Callable[[], None] | None = None) -> None:
        self.tidy = tidy
        self.born = at.unit.tick()

    def jump(self, value: Value = NONE) -> NoReturn:
        self.expect(at.flow, value)
        raise Unreachable

    def expect(self, flow: Flow | None, value: Value = NONE) -> None:
        """Send a path here, if there is one."""
        if flow is not None:
            flow.slots[self] = value
            at.jumps.append((self, flow))

    def after(self, flow: Flow | None, action: Callable[[], Value | None]) -> None:
        """Carry on along a path, if there is one, and then come here."""
        if flow is not None:
            at.flow = flow
            try:
                value = action()
            except Unreachable:
                return
            self.expect(at.flow, value or NONE)

    def land(self) -> Value:
        """Continue from here, with the value that the paths brought."""
        flows = [flow for label, flow in at.jumps if label is self]
        if not flows:
            raise Unreachable
        at.jumps[:] = [jump for jump in at.jumps if jump[0] is not self]
        for at.flow in flows:
            if self.tidy:
                self.tidy()
        if len(flows) > 1:
            _merge(flows)
        value: Value = at.flow.slots.pop(self, NONE)
        if type(value) is Gone:
            raise Unsupported(value.reason)
        return value


def when(
    truth: Int, then: Callable[[], Value | None], otherwise: Callable[[], Value | None]
) -> Value:
    if (answer := truth.now().known) is not None:
        return (then() if answer else otherwise()) or NONE
    yes, no = fork(truth)
    end = Label()
    end.after(yes, then)
    end.after(no, otherwise)
    return end.land()


def each_case(selector: Int, action: Callable[[int], Value | None]) -> Value:
    """`action(selector)`, compiled once for each number that the selector can be."""
    selector, flow, end = selector.now(), at.flow, Label()
    if selector.known is not None:
        return action(selector.known) or NONE
    cases = range(selector.low, selector.high + 1)
    flows = [flow.copy(new_block()) for _ in cases]
    test = "icmp eq" if len(cases) == 2 else "sub"
    flow.block.go(
        *(each.block for each in flows), by=emit(f"{test} i64 {selector.ref}, {cases[0]}")
    )
    for case, each in zip(cases, flows, strict=True):
        each.facts = {**flow.facts, str(selector.ref): (case, case)}
        end.after(each, functools.partial(action, case))
    return end.land()


def _is_dead(key: Any) -> bool:
    return type(key) is tuple and key[0].finished and key[1] not in key[0].scope.pinned


def _merge(flows: list[Flow]) -> None:
    first, others = flows[0].slots, [flow.slots for flow in flows[1:]]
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
    everywhere = [key for key in pending if all(key in flow.slots for flow in flows)]
    variables = [key for key in pending if type(key) is tuple and not key[0].finished]
    keys = [key for key in dict.fromkeys(everywhere + variables) if not _is_dead(key)]
    shapes: dict[Any, Shape] = {}
    for key in keys:
        shapes[key] = shape = _common_shape(key, flows)
        keys += [cell for cell in cells_in(shape) if cell in pending and cell not in keys]
    arrivals = [arrival for flow in flows if (arrival := _arrive(flow, shapes))]
    if not arrivals:
        raise Unreachable
    block = new_block()
    leaves: Leaves = []
    for column in zip(*(words for _, words in arrivals), strict=True):
        sources = [(word, flow.block) for word, (flow, _) in zip(column, arrivals, strict=True)]
        leaves.append(column[0] if len(set(column)) == 1 else phi(block, sources))
    for flow, _ in arrivals:
        flow.block.go(block)
    sealed = frozenset().union(*(flow.sealed for flow, _ in arrivals))
    at.flow = Flow(block, slots, _common_facts([flow.facts for flow in flows]), sealed)
    _assign(shapes, leaves)


def _common_shape(key: Any, flows: list[Flow]) -> Shape:
    shapes = []
    try:
        for at.flow in flows:
            if key in at.flow.slots or type(key) is not Cell:
                shapes.append(shape_of(at.flow.slots.get(key, UNBOUND)))
        return _portable(join_all(shapes))
    except Unsupported as error:
        return GoneShape(Gone(str(error)))


def _portable(shape: Shape) -> Shape:
    if type(shape) is ExactShape and not getattr(shape.value, "portable", False):
        raise Unsupported("a generator or bound method that is chosen at run time", "use a list")
    for part in shape.parts:
        _portable(part)
    return shape


def _arrive(flow: Flow, shapes: dict[Any, Shape]) -> tuple[Flow, Leaves] | None:
    """A path and its slots' leaves, after the conversions that it needs."""
    leaves: Leaves = []
    at.flow, accesses = flow, at.accesses
    at.accesses = None
    try:
        for key, shape in shapes.items():
            value = at.flow.slots.get(key, _ABSENT if type(key) is Cell else UNBOUND)
            leaves += [0] * shape.size if type(value) is Gone else shape.leaves_of(value)
    except Unreachable:
        return None
    finally:
        at.accesses = accesses
    return at.flow, leaves


def _assign(shapes: dict[Any, Shape], leaves: Sequence[Operand]) -> None:
    source = iter(leaves)
    for key, shape in shapes.items():
        at.flow.slots[key] = shape.build(source)


def _common_facts(all_facts: list[Facts]) -> Facts:
    common = all_facts[0]
    for facts in all_facts[1:]:
        if facts is not common:
            shared = ((ref, common[ref], facts[ref]) for ref in common.keys() & facts.keys())
            common = {ref: (min(a[0], b[0]), max(a[1], b[1])) for ref, a, b in shared}
    return common


class _Loop:
    """The search for the shapes of the slots that a loop changes."""

    def __init__(self) -> None:
        self.born = at.unit.tick()
        self.entry = at.flow.copy(at.flow.block)
        self.shapes: dict[Any, Shape] = {}
        self.changes: dict[Any, int] = {}
        self.sealed = at.flow.sealed
        self.hints: dict[Hashable, Shape] = at.unit.hints.setdefault((at.calls, "loop"), {})
        if self.hints:  # an outer loop is compiling this one again
            for key in at.flow.slots:
                if _name(key) in self.hints and not _is_dead(key):
                    with contextlib.suppress(Unsupported):
                        self.shapes[key] = _portable(self._first_guess(key))

    def settles(self, head: dict[Any, Value]) -> bool:
        """Whether the head allows for the path that has come round. If not, it will next time."""
        back, settled = at.flow, True
        for key, value in list(back.slots.items()):
            if value is not head.get(key) and self._is_older(key):
                settled &= self._allow(key, value)
        sealed = frozenset(cell for cell in back.sealed if cell.born < self.born)
        if not sealed <= self.sealed:
            self.sealed, settled = self.sealed | sealed, False
        return settled

    def _is_older(self, key: Any) -> bool:
        return bool((key[0] if type(key) is tuple else key).born < self.born) and not _is_dead(key)

    def _allow(self, key: Any, value: Value) -> bool:
        old = self.shapes.get(key)
        try:
            new = _portable(self._joined(old or self._first_guess(key), shape_of(value)))
        except Unsupported as error:
            new = GoneShape(Gone(str(error)))
        if new == old:
            return True
        self.changes[key] = self.changes.get(key, 0) + 1
        self.shapes[key] = widened(old, new) if old and self.changes[key] > 1 else lengthened(new)
        if _is_plain(self.shapes[key]):
            self.hints[_name(key)] = self.shapes[key]
        return False

    def _first_guess(self, key: Any) -> Shape:
        back, at.flow = at.flow, self.entry
        try:
            shape = shape_of(self.entry.slots.get(key, UNBOUND))
        finally:
            at.flow = back
        hint = self.hints.get(_name(key))
        return join(hint, shape) if hint is not None and hint.family == shape.family else shape

    def _joined(self, old: Shape, arriving: Shape) -> Shape:
        shape = join(old, arriving)
        if any(cell.born > self.born for cell in cells_in(shape)):
            return join(owned(old), owned(arriving))
        return shape

    def carry(self) -> tuple[Flow, Leaves] | None:
        """The current path's leaves for the head, objects last since variables may take them."""
        self.shapes = dict(sorted(self.shapes.items(), key=lambda item: type(item[0]) is Cell))
        return _arrive(at.flow, self.shapes)

    def lost_nothing(self, head: dict[Any, Value]) -> bool:
        """Whether `carry` took no object that the head still counts on."""
        lost = [
            (key, value)
            for key, value in at.flow.slots.items()
            if type(value) is Gone and self._is_older(key) and type(head.get(key)) is not Gone
        ]
        self.shapes.update((key, GoneShape(value)) for key, value in lost)
        sealed = frozenset(cell for cell in at.flow.sealed if cell.born < self.born) - self.sealed
        self.sealed |= sealed
        return not lost and not sealed


def _is_plain(shape: Shape) -> bool:
    return not isinstance(shape, ExactShape) and all(map(_is_plain, shape.parts))


def _name(key: Any) -> Hashable:
    """What a slot is called in every attempt at an outer loop."""
    return (key[0].scope, key[1]) if type(key) is tuple else getattr(key, "site", None)


def loop(turn: Callable[[Leaves], Leaves], *initial: Operand) -> NoReturn:
    """Repeat `words = turn(words)` until it jumps out."""
    search, take_back = _Loop(), checkpoint()
    at.unit.loops += 1
    for _ in range(MOST_ATTEMPTS):
        if _attempt(search, turn, initial):
            raise Unreachable
        take_back()
    raise NeedsUnrolling("a loop whose variables keep changing their types")


def _attempt(search: _Loop, turn: Callable[[Leaves], Leaves], initial: Sequence[Operand]) -> bool:
    if (arrival := search.carry()) is None:
        return True
    (before, leaves), block = arrival, new_block()
    for key in search.shapes:
        if (
            type(lost := before.slots.get(key)) is Gone
            and type(search.shapes[key]) is not GoneShape
        ):
            search.shapes[key] = GoneShape(lost)
            return False
    before.block.go(block)
    words: Leaves = [phi(block, [(word, before.block)]) for word in (*initial, *leaves)]
    at.flow = before.copy(block)
    search.sealed = at.flow.sealed = before.sealed | search.sealed
    _assign(search.shapes, words[len(initial) :])
    head = at.flow.slots.copy()
    at.loop_depth += 1
    try:
        words = turn(words[: len(initial)])
    except Unreachable:
        return True
    finally:
        at.loop_depth -= 1
    if not search.settles(head):
        return False
    if (arrival := search.carry()) is None:
        return True
    if not search.lost_nothing(head):
        return False
    back, leaves = arrival
    back.block.go(block)
    for node, word in zip(block.phis, [*words, *leaves], strict=True):
        node.sources.append((word, back.block))
    return True
