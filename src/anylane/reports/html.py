"""Pages that are one file each, and need no network and no script."""

import base64
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from anylane.common.compiled import Array
from anylane.reports.media import encode_picture

_TEMPLATES = Environment(loader=PackageLoader("anylane.reports"), autoescape=True, undefined=StrictUndefined)
_UNITS = {"_cm": " (cm)", "_deg": " (°)", "_m_s": " (m/s)"}


def render(template: str, /, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def in_words(name: str) -> str:
    for suffix, unit in _UNITS.items():
        name = name.removesuffix(suffix) + unit * name.endswith(suffix)
    return name.replace("_", " ").capitalize()


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def picture_url(frame: Array) -> str:
    return data_url(encode_picture(frame, "jpeg"), "image/jpeg")
