"""The base of the small classes that hold the search's parameters. `mintok.Parameters` gathers them."""

import dataclasses
import math
import numbers
from typing import Any, ClassVar

from mintok.errors import InputError


def parameter(default: float, least: float, most: float = 1e12) -> Any:
    """A field whose values lie from `least` to `most`. They are whole numbers if the default is an int."""
    return dataclasses.field(default=default, metadata={"range": (least, most)})


@dataclasses.dataclass(frozen=True)
class ParameterGroup:
    """Checks each field against its range. A parameter steers the search, and never changes what a result claims."""

    name: ClassVar[str]  # the group's field in `mintok.Parameters`

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, (least, most) = getattr(self, field.name), field.metadata["range"]
            is_whole = isinstance(field.default, int)
            is_number = isinstance(value, numbers.Integral if is_whole else numbers.Real) and type(value) is not bool
            if not least <= (value if is_number else math.nan) <= most:
                kind = "a whole number" if is_whole else "a number"
                raise InputError(
                    f"the parameter {self.name}.{field.name} must be {kind} from {least:g} to {most:g}, not {value!r}"
                )
            object.__setattr__(self, field.name, int(value) if is_whole else float(value))

    def _require_order(self, lesser: str, greater: str) -> None:
        if getattr(self, lesser) > getattr(self, greater):
            raise InputError(
                f"the parameter {self.name}.{lesser} ({getattr(self, lesser)}) "
                f"must not exceed {self.name}.{greater} ({getattr(self, greater)})"
            )
