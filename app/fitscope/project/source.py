"""Where a table came from, and how it was read."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from fitscope.data.reading import Formats, Note, Reading, ReadOptions, read_file, read_pasted
from fitscope.data.sandbox import Recipe
from fitscope.errors import InputError
from fitscope.project.atomic import refuse_overwriting
from fitscope_resources import samples

_PREDICTED = {"prediction", "note"}  # a table that has gained these columns is fitscope's own output


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    path: str | None = None
    pasted: str | None = None
    sample: str | None = None
    recipe: Recipe | None = None
    asked: ReadOptions = field(default_factory=ReadOptions)  # what the user set
    options: ReadOptions = field(default_factory=ReadOptions)  # what was in effect
    sheets: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    formats: Formats = field(default_factory=dict)

    @classmethod
    def of_file(cls, path: str | Path, asked: ReadOptions | None = None) -> "Source":
        return cls(Path(path).name, path=os.path.abspath(os.path.expanduser(path)), asked=asked or ReadOptions())

    @property
    def can_be_read(self) -> bool:
        return bool(self.path or self.pasted or self.sample)

    def read(self, options: ReadOptions, preview: int | None = None) -> Reading:
        if self.pasted is not None:
            return read_pasted(self.pasted, options, preview=preview)
        return read_file(samples()[self.sample].path if self.sample else str(self.path), options, preview=preview)

    def protect(self, output: str | Path) -> None:
        """Refuse to write over the source. A project does not record a distant folder, and files move, so the source
        is also known by its columns and by its name."""
        refuse_overwriting(output, self.path)
        if not (os.path.isfile(output) and os.path.getsize(output)):
            return
        is_lost = not (self.path and os.path.exists(self.path))
        has_name = is_lost and Path(os.path.realpath(output)).name.casefold() == self.name.casefold()
        columns, own = self._columns_in(output), set(self.formats)
        if (has_name and not columns - own >= _PREDICTED) or (columns and columns == own):
            raise InputError(
                f"{Path(output).name} has the {'name' if has_name else 'columns'} of the table that this project was "
                "made from, so it is not written. Choose another name."
            )

    def _columns_in(self, path: str | Path) -> set[str]:
        for options in dict.fromkeys([self.asked, ReadOptions()]):
            try:
                return set(read_file(path, options, preview=1).frame.columns)
            except InputError:
                continue
        return set()
