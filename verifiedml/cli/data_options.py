"""The options that say how a data file is to be read."""

from typing import Annotated

import typer

FORMATS = "CSV, LIBSVM, .xlsx, .parquet or .npz"
COLUMN = "a column's name, or its number from 1"

Label = Annotated[
    str | None, typer.Option(help=f"The labels: {COLUMN}. Default: y, label, or the last.")
]
DecimalMark = Annotated[str | None, typer.Option(help="The decimal mark, '.' or ','.")]
Header = Annotated[
    str | None,
    typer.Option(metavar="ROWS", help="The header's row, rows such as 1-2, or 0 for none."),
]
Sheet = Annotated[str | None, typer.Option(help="The name of the workbook's sheet.")]
