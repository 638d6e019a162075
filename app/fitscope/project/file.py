"""The .fitscope file: a zip of JSON, Parquet and plain arrays. docs/project-format.md describes it."""

import json
import logging
import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from fitscope import __version__
from fitscope.analysis import models
from fitscope.analysis.result import Result
from fitscope.analysis.spec import Spec
from fitscope.data.kinds import Kind, label_of
from fitscope.data.reading import Choice, ColumnFormat, Note, ReadOptions
from fitscope.data.sandbox import Recipe
from fitscope.data.table import Table
from fitscope.errors import InputError, require_memory
from fitscope.lazy import lazy
from fitscope.progress import Cancelled, report
from fitscope.project import fitted
from fitscope.project.atomic import refuse_overwriting, replacing
from fitscope.project.edits import COLUMN_ACTIONS, Edit, as_in_training
from fitscope.project.state import Source, State
from fitscope.project.view import View

FORMAT = 1
SUFFIX = ".fitscope"
DAMAGE = (BadZipFile, zlib.error, EOFError, pa.ArrowException, OSError, LookupError, TypeError, ValueError,
          AttributeError, RuntimeError)  # fmt: skip


@dataclass(frozen=True)
class Project:
    state: State
    view: View = field(default_factory=View)

    @lazy
    def result(self) -> Result:
        """The current model. What the file stored is not fitted again."""
        return models.start(self.state.table, self.state.spec)

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """As `Result.predict`, for rows whose columns are as they were before any renaming or logarithm."""
        return self.result.predict(as_in_training(frame, self.state.edits))

    def save(self, path: str | Path, as_copy: bool = False) -> None:
        """`as_copy` is for recovery on this machine: it fits nothing, and keeps the source's whole path."""
        state = self.state
        refuse_overwriting(path, state.source.path)
        packed = [] if as_copy else _packed_models(state)
        arrays = {} if state.table.left_out is None else {"left_out": state.table.left_out}
        arrays |= {f"models/{n}/{name}": array for n, (_, own) in enumerate(packed) for name, array in own.items()}
        with replacing(path) as file, ZipFile(file, "w") as archive:
            described = _describe(self, None if as_copy else Path(path)) | {"models": [facts for facts, _ in packed]}
            described["arrays"] = list(arrays)  # so that none can go missing unnoticed
            archive.writestr("project.json", json.dumps(described, indent=1, default=_plain), ZIP_DEFLATED)
            with archive.open("table.parquet", "w", force_zip64=True) as member:
                _write_table(state.table, member)
            for name, array in arrays.items():
                info = ZipInfo(f"{name}.npy")
                info.compress_type = ZIP_DEFLATED if array.dtype == bool else info.compress_type
                with archive.open(info, "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def open_project(path: str | Path, as_copy: bool = False) -> Project:
    """Open a .fitscope file. Nothing in it is executed, and its models predict without being fitted again."""
    path = Path(path)
    report("Opening the project")
    with _archive(path) as archive:
        described = json.loads(archive.read("project.json"))
        if described["format"] > FORMAT:
            raise InputError(
                f"{path.name} was saved by a newer fitscope ({described.get('fitscope')}), in format "
                f"{described['format']}. This one reads up to format {FORMAT}: upgrade it to open the file."
            )
        require_memory(2.0 * sum(info.file_size for info in archive.infolist()), f"Opening {path.name}", "")
        arrays = {name: _read_array(archive, name) for name in described["arrays"]}
        left_out = arrays.get("left_out")
        table = Table(_read_table(archive.read("table.parquet"), described["levels"]), left_out)
        if left_out is not None and (left_out.shape, left_out.dtype) != ((len(table),), bool):
            raise ValueError("the left-out rows do not match the table")
        spec, *pins = (Spec.of(**options) for options in [described["spec"], *described["pins"]])
        for number, facts in enumerate(described["models"]):
            models.remember(
                table, Spec.of(**facts["spec"]), fitted.unpack(facts, fitted.folder(arrays, f"models/{number}/"))
            )
        edits = tuple(Edit(**edit) for edit in described["edits"])
        state = State(_source(described["source"], path, as_copy), table, spec, edits, tuple(pins))
        return Project(state, View.of(described["view"]))


def name_in(path: Path) -> str:
    """The name of a project's table, without reading the table."""
    try:
        with _archive(path) as archive:
            return str(json.loads(archive.read("project.json"))["source"]["name"])
    except InputError:
        return "a table"


@contextmanager
def _archive(path: Path) -> Iterator[ZipFile]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"Could not open {path.name}: {str(error.strerror).lower()}.") from error
    try:
        with file, ZipFile(file) as archive:
            yield archive
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"{path.name} is damaged, or is not a fitscope project ({error}).") from error


def _packed_models(state: State) -> list[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """A model that does not fit, or whose fitting is cancelled, must not cost the user the rest of the work."""
    packed = []
    for spec in dict.fromkeys([state.spec, *state.pins]):
        try:
            facts, arrays = fitted.pack(models.start(state.table, spec))
            packed.append(({"spec": asdict(spec), **facts}, arrays))
        except Cancelled:
            break
        except Exception as error:
            if not isinstance(error, InputError):
                logging.getLogger("fitscope").exception("A model was saved as its settings alone")
    return packed


def _describe(project: Project, path: Path | None) -> dict[str, Any]:
    state, table = project.state, project.state.table
    source = asdict(state.source) | {
        "pasted": None,
        "path": _relative(state.source.path, path) if path else state.source.path,
    }
    return {
        "format": FORMAT,
        "fitscope": __version__,
        "source": source,
        "levels": {name: table.column(name).levels for name, kind in table.kinds.items() if kind is Kind.CATEGORY},
        # The table already holds every edit. Those of whole columns keep their arguments, to be repeated on new rows.
        "edits": [vars(edit) | ({} if edit.action in COLUMN_ACTIONS else {"arguments": {}}) for edit in state.edits],
        "spec": asdict(state.spec),
        "pins": [asdict(pin) for pin in state.pins],
        "view": asdict(project.view),
    }


def _relative(source: str | None, project: Path) -> str | None:
    """So that the two can move together, and a colleague does not learn the user's folders."""
    near = project.absolute().parent
    if source is None or not Path(source).is_relative_to(near.parent):
        return None
    return Path(os.path.relpath(source, near)).as_posix()


def _source(saved: Mapping[str, Any], project: Path, as_copy: bool) -> Source:
    notes = tuple(
        Note(**note | {"choices": tuple(Choice(**choice) for choice in note["choices"])})
        for note in _frozen(saved["notes"])
    )
    usable = saved["path"] and (as_copy or not Path(saved["path"]).anchor)  # another's file may not name a server
    return Source(
        name=saved["name"],
        path=os.path.abspath(project.parent / saved["path"]) if usable else None,
        sample=saved["sample"],
        recipe=saved["recipe"] and Recipe(**saved["recipe"]),
        asked=ReadOptions(**saved["asked"]),
        options=ReadOptions(**saved["options"]),
        sheets=tuple(saved["sheets"]),
        notes=notes,
        formats={name: ColumnFormat(**format) for name, format in saved["formats"].items()},
    )


def _write_table(table: Table, member: Any) -> None:
    """Parquet keeps a category's labels. Their order and type, and those that no row has, are in the JSON."""
    frame, worded = table.frame.copy(deep=False), []
    for name, kind in table.kinds.items():
        if kind is Kind.CATEGORY:
            frame[name] = frame[name].cat.rename_categories(pd.Index(table.column(name).labels, dtype="str"))
        worded += [name] * (kind is not Kind.NUMBER)
    stored = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    parquet.write_table(stored, member, use_dictionary=worded, write_statistics=False)


def _read_table(content: bytes, levels: Mapping[str, list[Any]]) -> pd.DataFrame:
    frame = parquet.ParquetFile(pa.BufferReader(content)).read().to_pandas(split_blocks=True, self_destruct=True)
    for name, own in levels.items():
        ordered = frame[name].astype("category").cat.set_categories([label_of(level) for level in own])
        frame[name] = ordered.cat.rename_categories(own)
    return frame


def _read_array(archive: ZipFile, name: str) -> np.ndarray:
    with archive.open(f"{name}.npy") as member:
        return np.lib.format.read_array(member, allow_pickle=False)


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _frozen(item) for key, item in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _plain(value: np.generic) -> Any:
    return value.item()
