"""The .fitscope file: a zip of JSON, Parquet and plain arrays. docs/project-format.md describes it."""

import json
import logging
import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import reduce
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
from fitscope.analysis.stored import Arrays, Facts, Stored, folder
from fitscope.data.kinds import Kind, label_of
from fitscope.data.reading import in_formats
from fitscope.data.table import Table
from fitscope.errors import InputError, reason_of
from fitscope.lazy import lazy
from fitscope.memory import require_memory
from fitscope.progress import Progress, if_at_hand, report, watching
from fitscope.project.atomic import Stamp, refuse_overwriting, replacing, stamp_of
from fitscope.project.column_edits import COLUMN_EDITS
from fitscope.project.edits import Edit, as_in_training
from fitscope.project.migration import FORMAT, migrate
from fitscope.project.source import Source
from fitscope.project.state import State
from fitscope.project.view import View
from fitscope.records import restored
from fitscope_resources import samples

SUFFIX = ".fitscope"
DAMAGE = (BadZipFile, zlib.error, EOFError, pa.ArrowException, OSError, LookupError, TypeError, ValueError,
          AttributeError, NotImplementedError, RecursionError, OverflowError)  # fmt: skip


@dataclass(frozen=True)
class Project:
    state: State
    view: View = field(default_factory=View)
    fit: Result | None = None  # of the state's own model, if that has been started

    @lazy
    def result(self) -> Result:
        """The current model. What the file stored is not fitted again."""
        return self.fit or models.start(self.state.table, self.state.spec)

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """As `Result.predict`, for rows whose columns are as they were before any edit."""
        state = self.state
        return self.result.with_intervals.predict(
            as_in_training(in_formats(frame, state.source.formats), state.edits, state.table.kinds)
        )

    def save(self, path: str | Path, as_copy: bool = False, expected: Stamp | None = None) -> Stamp | None:
        """This fits nothing: a model that is not at hand is saved as its settings. Returns the file's new stamp.

        `as_copy` is for recovery on this machine: it holds no models, and keeps the source's whole path.
        """
        state = self.state
        require_suffix(path)
        refuse_overwriting(path, state.source.path)
        specs = [] if as_copy else {spec.identity: spec for spec in [state.spec, *state.pins]}.values()
        packed = list(filter(None, map(self._packed, specs)))
        arrays = {} if state.table.left_out is None else {"left_out": state.table.left_out}
        arrays |= {f"models/{n}/{name}": array for n, (_, own) in enumerate(packed) for name, array in own.items()}
        with replacing(path, expected) as file, ZipFile(file, "w") as archive:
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
        return stamp_of(path)

    def _packed(self, spec: Spec) -> tuple[Facts, Arrays] | None:
        """A model that fails must not cost the user the rest of the work."""
        table = self.state.table

        def fitted() -> Stored | None:
            result = self.result if spec.identity == self.state.spec.identity else models.start(table, spec)
            stored = result.to_store(np.isin(np.arange(len(table)), result.problem.rows))
            is_known = if_at_hand(lambda: result.with_intervals) is not None
            if stored is None or not (is_known or result.is_light or spec.is_tuned):
                return stored
            with watching(Progress()):  # the folds are fitted or take no time, and one pass gives their misses
                return stored.with_noise(result.with_intervals.noise)

        try:
            if stored := models.stored(table, spec) or if_at_hand(fitted):
                facts, arrays = stored.pack()
                return {"spec": spec.values(), **facts}, arrays
        except InputError:
            pass
        except Exception:
            logging.getLogger("fitscope").exception("A model was saved as its settings alone")
        return None


def require_suffix(path: str | Path) -> None:
    """So that a slip of the hand cannot put a project in the place of a table."""
    if {Path(name).suffix.lower() for name in (path, os.path.realpath(path))} != {SUFFIX}:
        raise InputError(f"A project cannot be saved as {Path(path).name}. End the name with {SUFFIX}.")


def open_project(path: str | Path, as_copy: bool = False) -> Project:
    """Open a .fitscope file. Nothing in it is executed, and its models predict without being fitted again."""
    path = Path(path)
    report("Opening the project")
    with _archive(path) as archive:
        saved = json.loads(archive.read("project.json"))
        if saved["format"] > FORMAT:
            raise InputError(
                f"{path.name} was saved by a newer fitscope ({saved.get('fitscope')}), in format "
                f"{saved['format']}. This one reads up to format {FORMAT}: upgrade it to open the file."
            )
        require_memory(2.0 * sum(info.file_size for info in archive.infolist()), f"Opening {path.name}", "")
        arrays = {name: _read_array(archive, name) for name in saved["arrays"]}
        left_out = arrays.get("left_out")
        table = Table(_read_table(archive.read("table.parquet"), saved["levels"]), left_out)
        if left_out is not None and (left_out.shape, left_out.dtype) != ((len(table),), bool):
            raise ValueError("the left-out rows do not match the table")
        table = migrate(saved, arrays, table)
        source, edits = _source(saved["source"], path, as_copy), tuple(map(_edit, saved["edits"]))
        table.formats = reduce(lambda formats, edit: edit.reformatted(formats), edits, source.formats)
        spec, *pins = (Spec(**options) for options in [saved["spec"], *saved["pins"]])
        for number, facts in enumerate(saved["models"]):
            if stored_as := models.result_type(own := Spec(**facts["spec"])).stored_as:
                models.remember(table, own, stored_as.unpack(facts, folder(arrays, f"models/{number}/"), table, own))
        return Project(
            State(source, table, spec, edits, tuple(pins), saved.get("target_is_guess") is True), View.of(saved["view"])
        )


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
        raise InputError(f"Could not open {path.name}: {reason_of(error, path)}.") from error
    try:
        with file, ZipFile(file) as archive:
            if any(info.flag_bits & 1 for info in archive.infolist()):
                raise BadZipFile("it is encrypted")
            yield archive
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"{path.name} is damaged, or is not a fitscope project ({error}).") from error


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
        "edits": [vars(edit) | ({} if edit.of_column else {"arguments": {}}) for edit in state.edits],
        "spec": state.spec.values(),
        "target_is_guess": state.target_is_guess,
        "pins": [pin.values() for pin in state.pins],
        "view": asdict(project.view),
    }


def _relative(source: str | None, project: Path) -> str | None:
    """So that the two can move together, and a colleague does not learn the user's folders."""
    near = project.absolute().parent
    if source is None or not Path(source).is_relative_to(near.parent):
        return None
    return Path(os.path.relpath(source, near)).as_posix()


def _source(saved: Mapping[str, Any], project: Path, as_copy: bool) -> Source:
    source = restored(Source, saved)
    usable = source.path and (as_copy or not Path(source.path).anchor)  # another's file may not name a server
    path = os.path.abspath(project.parent / str(source.path)) if usable else None
    return replace(source, path=path, sample=source.sample if source.sample in samples() else None)


def _edit(saved: Mapping[str, Any]) -> Edit:
    edit = restored(Edit, saved)
    kind = COLUMN_EDITS.get(edit.action)  # it will be made again, on new rows
    return replace(edit, arguments=vars(restored(kind, saved["arguments"])) if kind else {})


def _write_table(table: Table, member: Any) -> None:
    """Parquet keeps a category's labels. Their order and type, and those that no row has, are in the JSON."""
    stored = pa.Table.from_pandas(table.labelled_frame(), preserve_index=False).replace_schema_metadata()
    worded = [name for name, kind in table.kinds.items() if kind is not Kind.NUMBER]
    parquet.write_table(stored, member, use_dictionary=worded, write_statistics=False)


def _read_table(content: bytes, levels: Mapping[str, list[Any]]) -> pd.DataFrame:
    frame = parquet.ParquetFile(pa.BufferReader(content)).read().to_pandas(split_blocks=True, self_destruct=True)
    for name, own in levels.items():
        ordered = frame[name].astype("category").cat.set_categories([label_of(level) for level in own])
        if ordered.count() < frame[name].count():
            raise ValueError(f"the levels of {name} do not match the table")
        frame[name] = ordered.cat.rename_categories(own)
    return frame


def _read_array(archive: ZipFile, name: str) -> np.ndarray:
    with archive.open(f"{name}.npy") as member:
        return np.lib.format.read_array(member, allow_pickle=False)


def _plain(value: np.generic | np.ndarray) -> Any:
    return value.tolist()
