"""Dense linear algebra with `numpy.linalg`'s names, on NumPy, PyTorch, CuPy, JAX and Dask arrays.

>>> latite.solve([[0.0, 1.0], [2.0, 0.0]], [3.0, 8.0])
array([4., 3.])

Work runs where the arrays are, and results are arrays of the same library. Leading axes are a
batch, and broadcast. A list of arrays of different shapes is a batch too, and gives lists:

>>> latite.eigvalsh([np.eye(1), np.diag([3.0, 2.0])])
[array([1.]), array([2., 3.])]

A call waits, and raises `LinAlgError` for the first matrix that fails. With `check=False` it
returns `(result, statuses)` at once. A status is 0 for success, k if pivot k cannot be used, and
-k if column k is not finite, counting from 1. An eigenproblem or an SVD has 1 for a result that
overflows, and 2 for an iteration that did not converge. A Schur form that cannot be reordered has
3, a matrix outside a function's domain 4, and an equation with no single solution 5.

>>> inverses, statuses = latite.inv([np.eye(2), np.diag([1.0, 0.0])], check=False)
>>> statuses
array([0, 2], dtype=int32)

`install` puts Latite under the frameworks' own functions, for a program that is not to be edited.

The examples assume `import latite` and `import numpy as np`.
"""

import atexit as _atexit
import sys as _sys
import typing as _typing

from . import _native
from ._devices import *
from ._errors import *
from ._install import *
from ._results import *
from ._routines.blas import *
from ._routines.cholesky import *
from ._routines.eigen import *
from ._routines.elements import *
from ._routines.functions import *
from ._routines.lu import *
from ._routines.norms import *
from ._routines.products import *
from ._routines.qr import *
from ._routines.schur import *
from ._routines.svd import *
from ._tuning import *

# Each module lists its own exports. A type checker follows the imports, and cannot read this list.
if not _typing.TYPE_CHECKING:
    __all__ = [name for name in dir() if not name.startswith("_")]
__version__: str = _native.VERSION

_native.set_sites(_sys.path)
_atexit.register(_native.close)
