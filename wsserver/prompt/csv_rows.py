"""The rows of a CSV file, for the readers that have found its heading and its delimiter."""

import csv
import io
from collections.abc import Iterator

from wsserver.prompt.problems import Location

DELIMITERS = ",;\t|"
MAX_LINES_ABOVE_HEADING = 100


def rows_in(
    text: str, delimiter: str, start: Location, skips_spaces: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the line where it starts."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        skipinitialspace=skips_spaces,
        strict=True,
    )
    line = start.line
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield line, row
            line = start.line + reader.line_num
    except csv.Error as error:
        raise Location(start.file, line).error(
            f"invalid CSV: {error}; check this row's quotes"
        ) from None
