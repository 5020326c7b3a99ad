"""Pages that are one file each, and need no network and no script."""

import base64
import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from anylane.common.compiled import Array
from anylane.reports.media import encode_picture

_TEMPLATES = Environment(loader=PackageLoader("anylane.reports"), autoescape=True, undefined=StrictUndefined)
_UNITS = {
    "_cm": " (cm)",
    "_deg": " (°)",
    "_m_s": " (m/s)",
    "_units_s": " (units/s)",
    "_pct": " (%)",
    "distance_m": "distance (m)",
    "_per_m": " (1/m)",
    "_nats": " (nats/dim)",
}


def render(template: str, /, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def in_words(name: str) -> str:
    for suffix, unit in _UNITS.items():
        name = name.removesuffix(suffix) + unit * name.endswith(suffix)
    return re.sub(r"\bkl\b", "KL", name.replace("_", " ").capitalize(), flags=re.IGNORECASE)


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def picture_url(frame: Array) -> str:
    return data_url(encode_picture(frame, "jpeg"), "image/jpeg")
