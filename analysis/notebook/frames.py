"""Arrow tables as the user's kind of data frame."""

from typing import Any

import pyarrow as pa

from ...errors import PitchpulseError


def data_frame(table: pa.Table, engine: str) -> Any:
    if engine == "pandas":
        import pandas as pd

        # A whole number that may be missing would become a float, which an id must not.
        gaps = {
            field.name: pd.Int64Dtype() if pa.types.is_integer(field.type) else pd.BooleanDtype()
            for field in table.schema
            if field.type in (pa.int64(), pa.bool_()) and table[field.name].null_count
        }
        frame = table.drop_columns([*gaps]).to_pandas()
        for name, kind in gaps.items():
            frame[name] = kind.__from_arrow__(table[name])
        return frame[table.column_names]
    if engine == "polars":
        try:
            import polars
        except ImportError:
            raise PitchpulseError('engine="polars" needs Polars: pip install polars') from None
        return polars.from_arrow(table)
    if engine == "arrow":
        return table
    raise PitchpulseError(f'engine={engine!r}: choose "pandas", "polars" or "arrow"')
