"""The exceptions that stop the compilation of a function, a path or an unrolled loop."""


class Unsupported(Exception):
    """The function must stay in Python. The text is "file:line: construct; advice"."""

    def __init__(self, construct: str, advice: str = "") -> None:
        super().__init__(construct, advice)
        self.place = ""

    def __str__(self) -> str:
        text = "; ".join(filter(None, self.args))
        return f"{self.place}: {text}" if self.place else text


class NeedsUnrolling(Unsupported):
    """A refusal that might not arise if more loops were unrolled."""


class OnceCompiled(Unsupported):
    """The first release compiled such rules regardless, so `engine="native"` may not raise."""


class LostAlias(NeedsUnrolling, OnceCompiled):
    """An object was moved or copied, and the rules need the one that it was."""


class AmbiguousStates(OnceCompiled):
    """Two equal states might get two codes."""


class MixedTypes(Unsupported):
    """One place holds values of two types that can be equal."""


class UnsuitableLayout(Unsupported):
    """A layout from an earlier call does not serve this one. A new search may well succeed."""


class DependsOnSetOrder(Unsupported):
    """A refusal that a guard on the order of a set might lift."""


class OverBudget(Exception):
    """An unrolled loop has grown too large, and is to be compiled again as a loop."""


class Unreachable(Exception):
    """The path being compiled has jumped, returned or failed, so nothing follows on it."""


def unknown_call(name: str) -> Unsupported:
    advice = "write it out in plain Python, or make a table of its results beforehand"
    if name == "print" or name.startswith(("logging.", "time.")):
        advice = "remove it from the rules"
    elif name.lower().startswith("random."):
        advice = "draw random numbers before the search"
    return Unsupported(f"a call to {name}", advice)


def depends_on_set_order(kind: type[DependsOnSetOrder] = DependsOnSetOrder) -> Unsupported:
    return kind("a result that may depend on the order of a set", "go through sorted(...)")


def nan_as_key() -> Unsupported:
    return OnceCompiled("a NaN as a key, which only its identity finds", "use None")


def unknown_equality(kind: type) -> Unsupported:
    return OnceCompiled(
        f"a comparison with a {kind.__name__} that only CPython can decide",
        "compare its attributes instead",
    )


def hazardous_state() -> OnceCompiled:
    return OnceCompiled(
        "a state that only CPython can decide, in rules that might then change or misread data",
        "keep numbers within 64 bits, and avoid raising errors",
    )
