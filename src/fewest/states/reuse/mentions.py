"""Which attributes in a snapshot the rules can come to. Anyone may change the others meanwhile."""

import dis
import functools
import types

from fewest.compiler.values import objects
from fewest.states.reuse.snapshot import ROOT, Slot, Snapshot

_LOADS = "LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "LOAD_CONST"


class Mentions:
    """`names` are those that the code loads, but for methods that are neither named nor special."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._things = things = snapshot.things
        methods: dict[str, set[int]] = {}
        pending = set(snapshot.contained)
        for (owner, name), number in snapshot.links.items():
            if owner != ROOT and isinstance(things[owner], type) and not name.startswith("__"):
                methods.setdefault(name, set()).add(number)
            else:
                pending.add(number)
        self.names: set[str] = set()
        while pending:
            functions = (things[it] for it in pending if type(things[it]) is types.FunctionType)
            self.names.update(*(_loaded_in(it.__code__) for it in functions))
            pending = {it for name in self.names & methods.keys() for it in methods.pop(name)}

    def covers(self, slot: Slot) -> bool:
        """False for an instance's attribute that is not among the names."""
        owner, name = slot
        is_instance = owner != ROOT and objects.is_user_class(type(self._things[owner]))
        return not is_instance or name in self.names


@functools.lru_cache(maxsize=256)
def _loaded_in(code: types.CodeType) -> frozenset[str]:
    """Constants count too, since a pattern or `getattr` names an attribute by one."""
    loaded = [it.argval for it in dis.get_instructions(code) if it.opname.startswith(_LOADS)]
    for each in loaded:
        if type(each) is tuple:
            loaded += each
        elif type(each) is types.CodeType:
            loaded += _loaded_in(each)
    return frozenset(each for each in loaded if type(each) is str)
