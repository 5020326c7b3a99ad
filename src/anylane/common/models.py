"""The base of everything that users write as YAML."""

from typing import Annotated, Any, Literal, get_args, get_origin

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from anylane.common.errors import MAX_SEED, match_keys, match_name

Seed = Annotated[int, Field(ge=0, le=MAX_SEED)]


class Model(BaseModel):
    """Frozen and finite. A key or a choice may come in any case; a misspelt one is an error that names the nearest."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    def as_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False, default_flow_style=None)

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return match_keys(data, (field.alias or name for name, field in cls.model_fields.items()))

    @field_validator("*", mode="before")
    @classmethod
    def _match_choice(cls, value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, str):
            return value
        field = cls.model_fields[name := str(info.field_name)]
        kinds = (field.annotation, *get_args(field.annotation))
        choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
        return match_name(value, choices, field.title or name) if choices else value


def readable_version(newest: int) -> AfterValidator:
    def check(version: int) -> int:
        if version != newest:
            raise ValueError(f"is {version}, and this anylane reads {newest}; a higher one needs an upgrade")
        return version

    return AfterValidator(check)
