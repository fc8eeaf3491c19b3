"""What all results share: how they print and pickle."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from ._plot import Backdrop


@dataclass(eq=False, repr=False)
class Result:
    """A subclass is a data class with the same options, and has a `plot` method."""

    _backdrop: Backdrop | None = field(default=None, kw_only=True)

    def __repr__(self) -> str:
        own_first = sorted(fields(self), key=lambda each: each.kw_only is True)
        values = {each.name: getattr(self, each.name) for each in own_first}
        shown = {k: v for k, v in values.items() if k[0] != "_" and not _is_empty(v)}
        verdict = shown.pop("verdict", None)
        if "left_out" in shown:
            shown.pop("labels", None)
        width = max(map(len, shown))
        lines = [f"  {name:{width}}  {_describe(value)}" for name, value in shown.items()]
        return "\n".join([type(self).__name__ + (f": {verdict}" if verdict else ""), *lines])

    def __getstate__(self) -> dict[str, Any]:
        """The inputs are kept only to be drawn, and must not travel with a saved result."""
        return self.__dict__ | {"_backdrop": None}


def _is_empty(value: object) -> bool:
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or (isinstance(value, (list, dict, str)) and not value)


def _describe(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, dict) and all(isinstance(each, str) for each in value.values()):
        value = [f"{name} ({why})" for name, why in value.items()]
    if isinstance(value, list):
        return ", ".join(map(str, value[:8])) + ", ..." * (len(value) > 8)
    if shape := getattr(value, "shape", None):
        kind = f"{value.dtype} array" if isinstance(value, np.ndarray) else type(value).__name__
        return f"{' x '.join(f'{side:,}' for side in shape)} {kind}"
    return str(value)
