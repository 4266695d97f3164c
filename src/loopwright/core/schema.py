"""The JSON Schema that editors use. To renew the shipped copy, run this module."""

import json
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import BeforeValidatorFunctionSchema

from loopwright.core import keys, loop, sources, values

SHIPPED = Path(__file__).parents[1] / "loop.schema.json"
TEXT = {"type": "string"}
NOTHING = {"enum": ["none", None]}


class _WithShorthands(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def function_before_schema(self, schema: BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        """Each shorthand is a validator that runs first. Most of them take text."""
        full = super().function_before_schema(schema)
        others: dict[object, list[Any]] = {
            values.listed: [full.get("items"), NOTHING],
            values.grants: [TEXT, {"type": "object"}, NOTHING],
            values.not_bool: [],
            loop.level: [{"enum": ["l1", "l2", "l3", 1, 2, 3]}],
            sources.named_source: [{"enum": [*sources.WITH_OPTIONS, "commits"]}],
            loop.sandbox_switch: [{"enum": ["off", False]}],
            loop.one_command: [{"type": "array", "items": TEXT}, NOTHING],
        }
        shorthands = others.get(schema["function"]["function"], [TEXT])
        return {"anyOf": [full, *shorthands]} if shorthands and shorthands != [full] else full


def generate() -> dict[str, Any]:
    schema = TypeAdapter(loop.Loop).json_schema(schema_generator=_WithShorthands)
    properties, agent = schema["properties"], schema["$defs"]["Agent"]
    for key in keys.NOT_KEYS:
        del properties[key]
    properties["mcp"] = {"anyOf": [properties["mcp"], TEXT]}
    properties["limits"] = {"anyOf": [properties["limits"], {"type": "null"}]}
    del agent["required"]  # reviewers and members may leave `agent` out
    agent["properties"]["spec"] = TEXT
    about = "The front matter of .loops/NAME.md, or .loops/defaults.yaml."
    return {"$schema": _WithShorthands.schema_dialect, **schema, "title": "Loopwright loop", "description": about}


if __name__ == "__main__":
    SHIPPED.write_text(json.dumps(generate(), indent=2) + "\n")
