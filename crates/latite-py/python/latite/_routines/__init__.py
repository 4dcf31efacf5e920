"""The public routines, in a file for each family, as the core's operations are.

A routine checks its options and hands them to `run`, with the operation's name. Its file's
`__all__` exports it. Shapes, types, lists, statuses and Dask all follow from the signature.
"""
