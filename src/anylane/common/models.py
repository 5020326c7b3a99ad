"""The base of everything that users write as YAML."""

from typing import Any

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

from anylane.common.errors import match_keys


class Model(BaseModel):
    """Frozen and finite. A key may come in any case; a misspelt one is an error that names the nearest."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return match_keys(data, (field.alias or name for name, field in cls.model_fields.items()))


def readable_version(newest: int) -> AfterValidator:
    def check(version: int) -> int:
        if version != newest:
            raise ValueError(f"is {version}, and this anylane reads {newest}; a higher one needs an upgrade")
        return version

    return AfterValidator(check)
