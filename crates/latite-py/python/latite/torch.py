"""Importing this registers Latite's operators, which `torch.export.load` needs for a program that
has them. Any call on a tensor registers them too.
"""

from ._libraries import torch as _torch  # noqa: F401
