"""Powers of floats. No standard fixes how they round, so the C library's `pow` is called, as by
CPython. Windows has several such libraries in one process, and there the rules stay in Python."""

import math
import sys

from fewest.compiler.backend.builder import builder
from fewest.compiler.errors import Unsupported
from fewest.compiler.values import floats
from fewest.compiler.values.abstract import INT64_MAX, Float, Int, wrap
from fewest.compiler.values.guards import either, guard
from fewest.compiler.values.memory import ConstantTable

HAS_ONE_C_LIBRARY = sys.platform in ("linux", "darwin")


def float_power(base: Int | Float, exponent: Int | Float) -> Float:
    """CPython gets every result that is not finite, or is so small that `pow` may report it."""
    if not HAS_ONE_C_LIBRARY or builder.kernel_mode:
        raise Unsupported("a power of floats", "use math.sqrt, or multiply")
    # Given an operand that it can see, LLVM would call `sqrt` or `exp2`, which round otherwise.
    zero = builder.unit.memo.setdefault("hidden zero", ConstantTable([0], (0, INT64_MAX))).load(0)
    words = (floats.to_bits(floats.real(each)) for each in (base, exponent))
    hidden = [("double", floats.from_bits(builder.binary("xor", it, zero.ref)).ref) for it in words]
    result = Float(builder.call("llvm.pow", "double", *hidden))
    size, least, most = floats.apply("fabs", result), _float(sys.float_info.min), _float(math.inf)
    guard(floats.compare("olt", size, most))
    guard(either(floats.compare("oge", size, least), floats.compare("oeq", size, Float("0.0"))))
    return result


def _float(number: float) -> Float:
    value = wrap(number)
    assert isinstance(value, Float)
    return value
