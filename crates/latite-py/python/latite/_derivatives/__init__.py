"""The derivatives of the operations, written once for PyTorch and JAX.

An operation has a `Rule`, or is a composite of others that have one. Both are made of operations
too, so they can be differentiated in turn. A function that reads one triangle has a gradient in
that triangle alone.
"""

from . import cholesky, functions, least_squares, lu, products, qr, schur, spectra  # noqa: F401
from .algebra import Algebra
from .rule import COMPOSITES, RULES, Rule

__all__ = ["COMPOSITES", "RULES", "Algebra", "Rule"]
