"""The one function of Latite's that `torch.compile` puts in its graph without reading it.

Only a program that is being compiled imports this, since it takes a second to load the compiler.
"""

import torch
from torch import Tensor

from ..base import Results
from ..signatures import Check
from . import TORCH


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def run(routine: str, check: Check, *operands: Tensor, **options: float | None) -> Results:
    return TORCH.run(routine, options, operands, check)
