"""Find a variant in the cache that serves a call, or else keep the one that the call compiles."""

import threading
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from fewest.compiler.environment import Environment, Reads
from fewest.compiler.errors import Unsupported
from fewest.compiler.shapes.base import DoesNotFit, Shape
from fewest.states.changed_keys import check_keys
from fewest.states.layout import Layout
from fewest.states.reuse.cache import Compiled, Header, Variant, family_of
from fewest.states.reuse.snapshot import ROOT, Slot, Snapshot
from fewest.states.roles import Rules

if TYPE_CHECKING:
    from fewest.compiler.shapes.inputs import Input

Tables: TypeAlias = "dict[Any, array[Any]]"
"""The contents of the tables of the inputs, for one call."""

Compile: TypeAlias = Callable[[Rules, Environment], Compiled]

MAX_EXAMPLES = 50


class Lookup:
    """`shares` says whether a state holds one list twice."""

    def __init__(self, rules: Rules, starts: Sequence[Any], shares: bool) -> None:
        self._rules, self._examples, self._shares = rules, starts[:MAX_EXAMPLES], shares
        self._family = family_of(rules)
        self._snapshots: dict[tuple[Reads, frozenset[Slot]], Snapshot] = {}
        self._variant: Variant | None = None
        """The one that a new variant would outdate."""
        self._inputs: dict[Slot, Input] = {}
        self._latest: Snapshot | None = None
        self.cached_functions: list[Any] = []
        """The `functools.cache` helpers that compiling has met in this call."""
        self.is_unverifiable = False
        """Whether nothing that this call compiles can be kept, so that snapshots are in vain."""

    def find(self, accepts: Callable[[Layout], bool]) -> tuple[Compiled, Tables] | None:
        """Rules that were compiled before and mean the same now, for a layout that is accepted."""
        for variant in self._family.variants:
            header = variant.header
            snapshot = self._snapshot(header.reads, header.inputs)
            is_same = snapshot.is_verifiable and snapshot.digest == header.digest
            if not is_same or (self._shares and not header.allows_sharing):
                continue
            if (kept := variant.load(snapshot)) is None:
                continue
            answers = kept.rules["moves"].premises.subclasses.items()
            if any(issubclass(*classes) != answer for classes, answer in answers):
                continue
            if not accepts((compiled := kept.with_new_overflow()).layout):
                continue
            try:
                tables = _fill(compiled.inputs, snapshot)
            except DoesNotFit:
                continue
            self._family.note_use(variant)
            self._variant, self._inputs, self._latest = variant, compiled.inputs, snapshot
            return compiled, tables
        return None

    def snapshot(self) -> Snapshot:
        """One of all that the rules last found or compiled can read, as far as that can be told."""
        return self._latest or Snapshot(self._rules.callables, self._examples, self._family.reads)

    def generalize(self) -> Compiled | None:
        """Make inputs of what differs from the last call's data, and give what that call used."""
        if (latest := self._family.latest) is None:
            return None
        header = latest.header
        snapshot = self._snapshot(header.reads, header.inputs)
        is_alike = snapshot.is_verifiable and snapshot.structure == header.structure
        if not is_alike or (earlier := latest.load(snapshot)) is None:
            return None
        from fewest.compiler.shapes.inputs import Input

        slots = [*header.inputs]
        if snapshot.digest != header.digest:
            digests = snapshot.digests()
            slots += [it for it, now in digests.items() if header.digests.get(it, now) != now]
        self._inputs = {
            slot: Input(snapshot.data[slot], earlier.inputs.get(slot))
            for slot in slots
            if slot in snapshot.data and slot not in self._family.constants
        }
        return earlier.with_new_overflow()

    def discard(self) -> None:
        """Drop the variants of these rules, so that the next search owes nothing to them."""
        self._family.variants, self._family.latest = (), None

    def specialize(self) -> None:
        """Compile with the values of all variables from now on."""
        self._inputs, self._variant = {}, None

    def compile(self, compile_rules: Compile, symbols: Iterable[Shape]) -> tuple[Compiled, Tables]:
        """Compile the rules and keep them. States are of these shapes, or of wider ones."""
        self._latest = None
        if self.is_unverifiable:
            return self._compile_in(Environment(), compile_rules, self._rules), {}
        self._snapshots.clear()
        options = [option for shape in symbols for option in _options(shape)]
        while self._inputs:
            try:
                return self._compile(compile_rules, options)
            except Unsupported:
                # Small values are the likelier cause: a loop's bound, say, that must be unrolled.
                data = self._snapshot(self._family.reads, frozenset(self._inputs)).data
                small = {slot for slot in self._inputs if _is_small(data.get(slot))}
                self._family.constants |= (failed := small or set(self._inputs))
                self._inputs = {k: v for k, v in self._inputs.items() if k not in failed}
        return self._compile(compile_rules, options)

    def _compile(self, compile_rules: Compile, symbols: list[Any]) -> tuple[Compiled, Tables]:
        from fewest.states.reuse.substitution import Substitution

        family = self._family
        while True:
            reads = family.reads
            before = self._snapshot(reads, frozenset(self._inputs))
            stand_ins = {}
            if self._inputs:
                substitution = Substitution(before, symbols)
                allowed = list(filter(substitution.allows, self._inputs))
                if len(allowed) < len(self._inputs):
                    self._inputs = {slot: self._inputs[slot] for slot in allowed}
                    continue
                stand_ins = substitution.apply(self._stand_ins())
            environment, rules = Environment(stand_ins), _with_stand_ins(self._rules, stand_ins)
            try:
                compiled = self._compile_in(environment, compile_rules, rules)
            finally:
                family.reads |= reads
            if not before.is_verifiable and not self._inputs:
                self.is_unverifiable = True
                return compiled, {}
            self._snapshots.clear()
            after, is_open = self._complete_snapshot(before)
            if self._inputs:
                _require_hidden(after, is_open, self._inputs, compiled)
                # A variable that was first read just now had no stand-in, and showed its value.
                needed = Substitution(after, symbols).apply(self._stand_ins())
                if not needed.keys() <= stand_ins.keys():
                    continue
            # Another thread may change the data at any time, so two snapshots must agree.
            if after.reads == reads or not after.is_verifiable or not _has_other_threads():
                break
        compiled, self._latest = compiled._replace(inputs=self._inputs), after
        try:
            tables = _fill(self._inputs, after)
        except DoesNotFit:
            raise Unsupported(
                "captured data that changes during the search", "keep the rules pure"
            ) from None
        is_steady = after.reads != reads or after.digest == before.digest
        if after.is_verifiable and is_steady and environment.is_reusable:
            self._keep(compiled, after, is_portable=environment.is_portable)
        return compiled, tables

    def _compile_in(
        self, environment: Environment, compile_rules: Compile, rules: Rules
    ) -> Compiled:
        self.cached_functions = environment.cached_functions
        try:
            return compile_rules(rules, environment)
        finally:
            self._family.reads |= environment.reads()

    def _stand_ins(self) -> dict[Slot, Any]:
        return {slot: each.stand_in() for slot, each in self._inputs.items()}

    def _complete_snapshot(self, before: Snapshot) -> tuple[Snapshot, bool]:
        """One that covers all reads so far. The inputs move to the slots that they have in it."""
        from fewest.states.reuse.substitution import with_implicit_reads

        places = {before.place(slot): each for slot, each in self._inputs.items()}
        while True:
            reads = self._family.reads
            after = Snapshot(self._rules.callables, self._examples, reads, places)
            implicit, is_open = with_implicit_reads(after, reads)
            if implicit == reads:
                break
            self._family.reads |= implicit
        if len(after.inputs) < len(places):
            raise Unsupported(
                "a variable that is now first read by another function", "please report it"
            )
        self._inputs = {slot: places[after.place(slot)] for slot in after.inputs}
        return after, is_open

    def _keep(self, compiled: Compiled, snapshot: Snapshot, is_portable: bool) -> None:
        # What was worked out from a changed key must not serve equal data whose keys are sound.
        check_keys(snapshot, compiled.rules["moves"].premises, ())
        inputs, digests = frozenset(self._inputs), snapshot.digests()
        header = Header(
            snapshot.reads, inputs, snapshot.structure, snapshot.digest, digests, self._shares
        )
        if (variant := Variant.of(header, compiled.with_new_overflow(), snapshot)) is not None:
            self._family.add(variant, self._variant, is_portable)
            self._variant = variant
        elif self._inputs:
            raise Unsupported(
                "run-time data of a class that the rules do not mention", "please report it"
            )

    def _snapshot(self, reads: Reads, inputs: frozenset[Slot]) -> Snapshot:
        if (snapshot := self._snapshots.get((reads, inputs))) is None:
            memo = self._family.digest_memo
            snapshot = Snapshot(self._rules.callables, self._examples, reads, inputs, memo)
            self._snapshots[reads, inputs] = snapshot
        return snapshot


def _fill(inputs: "dict[Slot, Input]", snapshot: Snapshot) -> Tables:
    tables: Tables = {}
    for slot, each in inputs.items():
        each.fill(snapshot.data[slot], tables)
    return tables


def _require_hidden(
    snapshot: Snapshot, is_open: bool, inputs: "dict[Slot, Input]", compiled: Compiled
) -> None:
    """Refuse inputs whose values the compiler could have come by, now that its reads are known."""
    from fewest.states.reuse.substitution import Substitution

    symbols = [*_options(compiled.layout.shape), *_options(compiled.key_layout.shape)]
    is_hidden = snapshot.is_verifiable and not is_open
    # Whether a defaultdict is both indexed and searched is not known across the two sorts of data.
    may_alias = defaultdict in snapshot.kinds and any(it.has_defaultdict for it in inputs.values())
    if may_alias or not is_hidden or not all(map(Substitution(snapshot, symbols).allows, inputs)):
        raise Unsupported("a variable that cannot be passed at run time", "please report it")


def _with_stand_ins(rules: Rules, stand_ins: dict[tuple[int, str], Any]) -> Rules:
    functions = {
        name: (stand_ins.get((ROOT, str(position)), function), role)
        for position, (name, (function, role)) in enumerate(rules.functions.items())
    }
    return rules._replace(functions=functions)


def _options(shape: Shape) -> list[Any]:
    return [*getattr(shape, "options", ()), *(it for part in shape.parts for it in _options(part))]


def _is_small(value: Any) -> bool:
    return type(value) not in (list, set, dict, defaultdict) or len(value) < 5


def _has_other_threads() -> bool:
    others = (each for each in threading.enumerate() if each is not threading.current_thread())
    return not all(each.name.startswith("fewest") for each in others)
