"""PyTorch's functions under NumPy's names. Some of its own aliases do not work under `vmap`."""

from torch import (
    amax,
    any,
    broadcast_to,
    conj,
    diagonal,
    finfo,
    full_like,
    isnan,
    linalg,
    maximum,
    minimum,
    ones_like,
    reshape,
    stack,
    sum,
    tril,
    triu,
    where,
    zeros_like,
)
from torch import cat as concatenate
from torch import clamp as clip
from torch import movedim as moveaxis
