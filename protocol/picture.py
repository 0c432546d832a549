"""A screenshot that a result cites."""

from protocol.data import Data


class Picture(Data):
    """A screenshot among the run's files. Bounds and touches are in the units of `width` and `height`."""

    file: str
    width: int
    height: int
