"""Exports a tabular pipeline: it imputes, maps categories, derives an age and scores each row."""

import numpy as np
import onnx
import onnxarray as ox
from onnxarray.extensions import datetime_to_year_month_day, fill_null, get_mask, static_map

COLUMNS = {
    "region": ox.nutf8,
    "mileage": ox.nutf8,
    "income": ox.nfloat64,
    "born": ox.to_nullable_dtype(ox.DateTime64DType("s")),
    "applied": ox.DateTime64DType("s"),
}

# Made-up parameters, in place of those that a fit would give.
REGION_RISK = {"north": -0.2, "south": 0.3, "Zürich": -0.5, "unknown": 0.1}
TYPICAL = {"mileage": 12_000, "income": 41_000.0, "age": 40}
WEIGHTS = np.array([1.0, 2e-5, -1e-5, 0.4, -0.02])


def age_in_years(born: ox.Array, today: ox.Array) -> ox.Array:
    year, month, day = datetime_to_year_month_day(today)
    birth_year, birth_month, birth_day = datetime_to_year_month_day(born)
    is_before_birthday = month * 100 + day < birth_month * 100 + birth_day
    return year - birth_year - is_before_birthday


def score(columns: dict[str, ox.Array]) -> dict[str, ox.Array]:
    age = age_in_years(columns["born"], columns["applied"])
    lacks_income = get_mask(columns["income"])
    assert lacks_income is not None
    features = [
        static_map(fill_null(columns["region"], "unknown"), REGION_RISK, default=0.0),
        fill_null(columns["mileage"].astype(ox.nint64), TYPICAL["mileage"]),
        fill_null(columns["income"], TYPICAL["income"]),
        lacks_income,
        fill_null(age, TYPICAL["age"]),
    ]
    logit = ox.stack(features, axis=1) @ WEIGHTS
    return {"age": age, "risk": 1 / (1 + ox.exp(-logit))}


def export() -> onnx.ModelProto:
    columns = {name: ox.argument(shape=("N",), dtype=dtype) for name, dtype in COLUMNS.items()}
    return ox.build(columns, score(columns))


if __name__ == "__main__":
    batch = {
        "region": ["Zürich", None, "west"],
        "mileage": ["8000", "21000", None],
        "income": [None, 52_000.0, 18_500.0],
        "born": np.ma.array(
            ["1960-02-29", "NaT", "2001-07-04"], "datetime64[s]", mask=[False, True, False]
        ),
        "applied": np.array(["2025-02-28", "2025-03-01", "2025-07-04"], "datetime64[s]"),
    }
    for name, column in ox.Session(export()).run(batch).items():
        print(name, column)
