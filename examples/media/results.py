# SPDX-License-Identifier: LGPL-2.1-or-later
"""Turns the elements' messages into plain Python values."""

import json
import math
from typing import Any

from .system import Gst

Fields = dict[str, Any]


def plain(value: Any) -> Any:
    if isinstance(value, Gst.Structure):
        names = map(value.nth_field_name, range(value.n_fields()))
        return {name: field(value, name) for name in names}
    # JSON has no way to write NaN or infinity.
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def field(structure: Gst.Structure, name: str) -> Any:
    # Without gst-python, a GstValueArray reaches Python only in this form.
    if structure.get_field_type(name).name == "GstValueArray":
        _, array = structure.get_array(name)
        return [plain(array.get_nth(i)) for i in range(array.n_values)]
    return plain(structure.get_value(name))


def read_message(message: Gst.Message) -> Fields:
    structure = message.get_structure()
    origin = {"message": structure.get_name(), "element": message.src.get_name()}
    return {**origin, **plain(structure)}


def print_json(fields: Fields) -> None:
    print(json.dumps(fields), flush=True)
