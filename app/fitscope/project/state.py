"""One moment of the user's work. Every change makes a new state."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from fitscope.analysis.models import propose
from fitscope.analysis.outcome import family_key
from fitscope.analysis.shaping import spelled
from fitscope.analysis.spec import FAMILY_NAMES, Spec
from fitscope.data.formula import inputs_of
from fitscope.data.kinds import days_of
from fitscope.data.reading import ColumnFormat, Reading, ReadOptions, parse_cell
from fitscope.data.roles.features import tied_by_formula
from fitscope.data.sandbox import SHAPES, Recipe
from fitscope.data.shapes import shapes_in, without
from fitscope.data.table import Table
from fitscope.errors import InputError, Remedy
from fitscope.project import edits
from fitscope.project.edits import Edit
from fitscope.project.row_edits import cell_text
from fitscope.project.settings import changed
from fitscope.project.source import Source
from fitscope.wording import counted, listed
from fitscope_resources import samples


@dataclass(frozen=True, eq=False)
class State:
    source: Source
    table: Table
    spec: Spec
    edits: tuple[Edit, ...] = ()
    pins: tuple[Spec, ...] = ()
    target_is_guess: bool = False  # until the user has chosen one

    def __post_init__(self) -> None:
        """Pins that differ only in options that their model ignores are one."""
        object.__setattr__(self, "pins", tuple({pin.identity: pin for pin in self.pins}.values()))

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, source: Source, **options: Any) -> "State":
        """Whatever `options` leave open is proposed."""
        table = Table.of(frame, source.formats)
        return cls(replace(source, formats=table.formats), table, Spec()).asking(**options)

    @classmethod
    def of_reading(cls, reading: Reading, source: Source, **options: Any) -> "State":
        read = {name: getattr(reading, name) for name in ("options", "sheets", "notes", "formats")}
        return cls.of_frame(reading.frame, replace(source, **read), **options)

    @classmethod
    def of_source(cls, source: Source, **options: Any) -> "State":
        return cls.of_reading(source.read(source.asked), source, **options)

    @classmethod
    def of_file(cls, path: str | Path, asked: ReadOptions | None = None) -> "State":
        return cls.of_source(Source.of_file(path, asked))

    @classmethod
    def of_sample(cls, key: str) -> "State":
        sample = samples()[key]
        return cls.of_source(Source(sample.title, sample=key), **sample.spec)

    @classmethod
    def of_recipe(cls, recipe: Recipe) -> "State":
        spec = Spec(
            target="y",
            model={"classes": "forest", "event": "logistic", "counts": "poisson"}.get(recipe.shape, "ols"),
            trees=100,
        )
        return cls(Source(f"Sandbox: {SHAPES[recipe.shape].lower()}", recipe=recipe), Table(recipe.make()), spec)

    def remade(self, recipe: Recipe) -> "State":
        """Another sandbox, under the same model if that can fit it."""
        fresh = State.of_recipe(recipe)
        spec = self.spec.but(target="y", order_by=None, then_by=None, group=None, weights=None, exposure=None)
        state = replace(
            fresh, spec=spec if fresh.table.kinds == self.table.kinds else spec.but(features=None), pins=self.pins
        )
        if self.source.recipe and fresh.family == State.of_recipe(replace(self.source.recipe, rows=3)).family:
            return state
        return state.setting(family=FAMILY_NAMES[fresh.family], event=None)

    def asking(self, **options: Any) -> "State":
        """With a target and a model, `options` mean what they do to `fit`. Without, those are proposed."""
        spec = Spec(**(options := spelled(self.table, options)))
        if spec.target is None and self.spec.target is not None:
            return self.setting(**options)
        self.table.require([spec.target] if spec.target else [])
        is_guess = spec.target is None
        if is_guess or "model" not in options:
            proposed = replace(self, spec=propose(self.table, spec.target))
            if "terms" in options:  # beside the labels that were proposed for other columns
                given = {
                    shape.column for shape in shapes_in(spec.terms) if shape.form != "line" or str(shape) in spec.terms
                }
                options["terms"] = (*without(proposed.spec.terms, lambda own: own[0].column in given), *spec.terms)
            spec = proposed.setting(**{name: value for name, value in options.items() if name != "target"}).spec
        return replace(self, spec=spec, target_is_guess=is_guess)

    def read_again(self, options: ReadOptions) -> "State":
        """Keeps the model's settings and the edits, as far as the new table allows."""
        fresh = State.of_source(replace(self.source, asked=options))
        table, repeated = edits.repeat(fresh.table, self.edits, self._has_rows_of(fresh))
        spec, *pins = (spec.renamed(table.spelling) for spec in (self.spec, *self.pins))
        is_guess = self.target_is_guess or spec.target not in table.kinds
        return State(fresh.source, table, _within(spec, table), tuple(repeated), tuple(pins), is_guess)

    def _has_rows_of(self, fresh: "State") -> bool:
        """Whether edits to cells and rows still fit `fresh`: the file is as it was, and only values are read anew."""
        of_values = dict.fromkeys(["missing_codes", "durations", "decimal", "date_order"])
        same_layout = replace(self.source.asked, **of_values) == replace(fresh.source.asked, **of_values)
        of_rows = [edit for edit in self.edits if not edit.of_column]
        if not (same_layout and of_rows and all(edit.arguments for edit in of_rows)):  # a project keeps only their text
            return False
        before = (fresh if fresh.source.asked == self.source.asked else State.of_source(self.source)).table
        if (len(before), before.kinds) != (len(fresh.table), fresh.table.kinds):
            return False
        with suppress(LookupError):  # a row or column that was edited is gone
            return bool(edits.repeat(before, self.edits, same_rows=True)[0].frame.equals(self.table.frame))
        return False

    def lost_in(self, fresh: "State") -> str:
        """In words, what reading again could not keep."""
        gone = [name for name in self.spec.columns if fresh.table.spelling(name) not in fresh.table.kinds]
        edits = len(self.edits) - len(fresh.edits)
        parts = [f"The file no longer has {listed(gone)}, which the model used."] if gone else []
        return " ".join(
            parts
            + ([f"{counted(edits, 'edit')} of cells, rows or missing columns did not carry over."] if edits else [])
        )

    def setting(self, **changes: Any) -> "State":
        is_guess = self.target_is_guess and "target" not in changes
        return replace(self, spec=changed(self.table, self.spec, changes), target_is_guess=is_guess)

    @property
    def family(self) -> str:
        """The key of the one that the spec means."""
        return family_key(self.table, self.spec.effective, self.spec.kind)

    def editing(self, action: str, **arguments: Any) -> "State":
        earlier = self.edits
        if action == "set_cells" and earlier and earlier[-1].has_place(**arguments):  # a drag is one edit
            earlier, arguments = earlier[:-1], arguments | {"was": earlier[-1].arguments["was"]}
        elif action == "set_cells":
            arguments["was"] = listed(cell_text(self.table, arguments["row"], name) for name in arguments["cells"])
        if action == "set_cells" and (made := edits.formulas(earlier)).keys() >= arguments["cells"].keys():
            name = next(iter(arguments["cells"]))
            raise InputError(f"{name} is worked out from {listed(inputs_of(made[name][0]))}. Change those instead.")
        table, edit = edits.apply(self.table, action, **arguments)
        if action in ("set_cells", "add_row", "kind", "merge") and (
            own := edits.worked_out(table.frame, (*earlier, edit))
        ):
            table = table.replacing(own)
        spec, *pins = (spec.renamed(lambda name: edit.renaming.get(name, name)) for spec in (self.spec, *self.pins))
        if (
            action == "formula"
            and spec.features
            and not tied_by_formula(table, spec.target).count(edit.arguments["column"])
        ):  # it was made to be used
            spec = spec.but(features=(*spec.features, edit.arguments["column"]))
        return replace(self, table=table, spec=spec, edits=(*earlier, edit), pins=tuple(pins))

    def typing(self, row: int, name: str, text: str) -> "State":
        self.table.require([name])
        value = parse_cell(text, self.table.kinds[name], self.format_of(name))
        value = float(days_of(value.to_datetime64())) if isinstance(value, pd.Timestamp) else value
        return self.editing("set_cells", row=row, cells={name: value})

    def remedied(self, remedy: Remedy) -> "State":
        state = self.editing("leave_out", rows=remedy.leave_out) if remedy.leave_out else self
        return state.setting(**remedy.settings)

    def pinning(self, *specs: Spec) -> "State":
        return replace(self, pins=(*self.pins, *specs))

    def format_of(self, name: str) -> ColumnFormat:
        """How to read what is typed into a column: as its cells were, except that the window shows decimal points."""
        kind = self.table.kinds[name]
        return replace(self.table.formats.get(name, ColumnFormat(kind)), kind=kind, decimal=None)

    def require_certain(self, names: list[str]) -> None:
        """Refuse if any of these columns could as well have been read another way."""
        Reading(self.table.frame, self.source.options, (), {}, self.source.notes).require_certain(names)


def _within(spec: Spec, table: Table) -> Spec:
    target = spec.target if spec.target in table.kinds else propose(table).target
    features = [name for name in spec.features or () if name in table.kinds and name != target]
    lost = {
        name: None
        for name in ("order_by", "then_by", "group", "weights", "exposure")
        if not set(spec.named_by(name)) <= set(table.kinds)
    }
    return spec.but(target=target, features=features or None, **lost)
