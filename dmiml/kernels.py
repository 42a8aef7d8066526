"""How kernels are compiled and cached, and the processor instructions that numba does not expose."""

import logging
import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numba
import numba.extending
import numpy as np
from llvmlite import ir
from numba.core import caching, types

from dmiml.files import source_digest
from dmiml.progress import Progress

LANES = 64  # how many distances `below` and `equal` compare at once

# numba's type hints describe these as Python sees them, not as kernels do.
njit: Any = numba.njit
intrinsic: Any = numba.extending.intrinsic
uint64: Any = numba.uint64  # as a cast; an unsigned index saves numba's test for a negative one


class _Cache(caching.FunctionCache):
    """numba's cache, made to notice changed callees and to survive damage, races and full disks."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba looks at the function's own file only; a kernel may call into these two and into its subpackage.
        stamp = source_digest("kernels", "binning", function.__module__.split(".")[1])
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # numba's own method first imports the whole compiler, which would double our start-up time.
            compiled = self._load_overload(signature, context)
        except Exception:
            compiled = None
            with suppress(OSError):
                self.flush()
        # Two processes that save different signatures at once can pick one file name.
        if compiled is not None and compiled.signature.args == tuple(signature):
            return compiled
        _announce("Compiling kernels for this processor. It takes a few seconds, and they are kept.")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        Progress.restart_clocks()
        with suppress(OSError):
            super().save_overload(signature, compiled)


class _NoCache(caching.NullCache):
    def load_overload(self, signature: Any, context: Any) -> None:
        _announce("Compiling kernels. No cache folder is writable; set NUMBA_CACHE_DIR to keep them.")

    def save_overload(self, signature: Any, compiled: Any) -> None:
        Progress.restart_clocks()


@cache
def _announce(message: str) -> None:
    logging.getLogger("dmiml").info(message)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a serial function that runs without the GIL.

    Callers bring every array. With nothing to allocate a kernel needs no reference counts, whose atomic
    updates would cost more than the short loops of our inner functions.
    """
    compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:
        compiled._cache = _NoCache()
    return compiled


def inner(function: Callable[..., Any]) -> Any:
    """A function that only kernels call. It is cached as part of them, and compiles faster with no Python entry."""
    return njit(forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)(
        function
    )


def padded(n: int) -> int:
    """The length that `below` and `equal` need for n values."""
    return n + -n % LANES


def aligned(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line. NumPy's do not, and then every wide vector load touches two lines."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % 64)


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """How many bits of a 64-bit word are set."""
    return types.int64(types.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that is not 0."""
    return types.int64(types.uint64), lambda context, builder, signature, values: builder.cttz(
        values[0], ir.IntType(1)(1)
    )


def _comparing(relation: str) -> Any:
    """A word whose bit i compares `array[start + i]` with `value`. LLVM does not find this form in a plain loop."""

    def typed(_: Any, array: Any, start: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            vector = ir.VectorType(context.get_value_type(array.dtype), LANES)
            data = context.make_array(array)(context, builder, values[0]).data
            lanes = builder.load(builder.bitcast(builder.gep(data, [values[1]]), vector.as_pointer()), align=1)
            first = builder.insert_element(vector(ir.Undefined), values[2], ir.IntType(32)(0))
            repeated = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
            compare = builder.fcmp_ordered if isinstance(array.dtype, types.Float) else builder.icmp_signed
            return builder.bitcast(compare(relation, lanes, repeated), ir.IntType(LANES))

        return types.uint64(array, types.intp, array.dtype), generate

    return intrinsic(typed)


below, equal = _comparing("<"), _comparing("==")


@intrinsic
def just_above(_: Any, value: Any) -> Any:
    """The next number of the same type, for an integer or a float that is not negative."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = ir.IntType(value.bitwidth)
        return builder.bitcast(builder.add(builder.bitcast(values[0], bits), bits(1)), values[0].type)

    return value(value), generate
