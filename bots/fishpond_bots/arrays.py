"""numpy, loaded with one thread. The kit and the house bots never import this."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

__all__ = ["Flags", "Floats", "Ints", "Mask", "Singles", "np", "one_thread"]

_THREADS = "OPENBLAS_NUM_THREADS"


@contextmanager
def one_thread() -> Iterator[None]:
    """For importing numpy or scipy, which read this setting as they load. Our bots must not inherit it.

    Their threads spin while they wait for each other, which made a fit twenty times slower beside bots.
    """
    was_set = _THREADS in os.environ
    os.environ.setdefault(_THREADS, "1")
    try:
        yield
    finally:
        if not was_set:
            os.environ.pop(_THREADS, None)


with one_thread():
    import numpy as np
    from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger]
Flags = NDArray[np.bool_]
Singles = NDArray[np.float32]
#: Of actions: 1 or 0, in the type that Gymnasium's spaces take.
Mask = NDArray[np.int8]
