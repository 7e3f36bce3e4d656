"""Prints the attributes of ONNX's operators, as `src/functions/embedding/attributes.txt` has them."""

from collections import defaultdict

import onnx


def listing() -> str:
    operators: dict[str, dict[str, str]] = defaultdict(dict)
    schemas = onnx.defs.get_all_schemas_with_history()
    for schema in sorted(schemas, key=lambda own: (own.name, own.since_version)):
        if schema.domain in ("", "ai.onnx.ml"):
            known = operators[schema.name]
            for name, entry in known.items():
                if ":" not in entry and not schema.domain:
                    known[name] += f":{schema.since_version - 1}"
            for name, own in schema.attributes.items():
                known[name] = own.type.name  # type: ignore[attr-defined]
    return "".join(
        " ".join([operator, *(f"{name}:{entry}" for name, entry in sorted(known.items()))]) + "\n"
        for operator, known in operators.items()
    )


if __name__ == "__main__":
    print(listing(), end="")
