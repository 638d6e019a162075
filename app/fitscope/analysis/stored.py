"""What a project keeps of a fit, as JSON and plain arrays. docs/project-format.md describes them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from fitscope.analysis.family import FAMILIES, Classes, Family, LogNormal
from fitscope.analysis.noise import Noise
from fitscope.analysis.outcome import classes_of
from fitscope.analysis.predictor import Domain, Predictor
from fitscope.analysis.spec import Spec
from fitscope.data.kinds import Kind
from fitscope.data.roles.features import as_labels
from fitscope.data.table import Column, Table

Facts = dict[str, Any]
Arrays = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Stored(ABC):
    used: np.ndarray  # a flag for each row of the table: whether it was fitted
    predictor: Predictor
    has_noise: bool = field(default=False, kw_only=True)  # or else its prediction intervals are still to be found

    @abstractmethod
    def _pack(self) -> tuple[Facts, Arrays]:
        """What this kind of model adds."""

    @classmethod
    @abstractmethod
    def _unpack(cls, facts: Facts, arrays: Arrays, family: Family, domain: Domain, spec: Spec) -> Self: ...

    def pack(self) -> tuple[Facts, Arrays]:
        family, domain, (facts, arrays) = self.predictor.family, self.predictor.domain, self._pack()
        common = {"family": family.key, "target": family.target, "features": domain.columns, "seen": domain.seen}
        noise = self.predictor.noise
        facts = facts | ({"noise": noise and asdict(noise)} if self.has_noise else {})
        return common | facts, {"rows": self.used, "low": domain.low, "high": domain.high, **arrays}

    @classmethod
    def unpack(cls, facts: Facts, arrays: Arrays, table: Table, spec: Spec) -> Self:
        """Raises ValueError, TypeError or LookupError if they do not agree with each other, or with the table."""
        described = [facts["target"], *facts["features"]]
        target, *columns = (Column(name, Kind(kind), tuple(levels)) for name, kind, levels in described)
        coded = [c.name for c in columns if c.kind is Kind.CATEGORY and table.kinds[c.name] is Kind.NUMBER]
        require(
            columns == [as_labels(table, c.name)[0] if c.name in coded else table.column(c.name) for c in columns] != []
        )
        require(spec.features is None or {column.name for column in columns} <= set(spec.features))
        require(target.name == spec.target and target.kind in (table.kinds[target.name], Kind.CATEGORY))
        require(all(isinstance(level, str | int | float) for level in target.levels))
        require(len(set(target.labels)) == len(target.levels) and bool(target.levels) == (target.kind is Kind.CATEGORY))
        spec, key = spec.effective, facts["family"]
        family = classes_of(target, spec.event) if key == Classes.key else FAMILIES[key](target, spec.exposure)
        family = LogNormal(target) if spec.log_target else family
        require(family.key in spec.kind.families and bool(target.levels) == (family.task == "classification"))
        require_array(arrays["rows"], "b", len(table))
        for ends in (arrays["low"], arrays["high"]):
            require_array(ends, "f", len(columns))
        seen = {column.name: facts["seen"][column.name] for column in columns if column.kind is Kind.CATEGORY}
        require(all(set(seen[c.name]) <= set(range(len(c.levels))) for c in columns if c.name in seen))
        seen = {name: list(map(int, codes)) for name, codes in seen.items()}
        stored = cls._unpack(facts, arrays, family, Domain(tuple(columns), arrays["low"], arrays["high"], seen), spec)
        return (
            stored.with_noise(facts["noise"] and Noise.unpack(facts["noise"], len(columns)))
            if "noise" in facts
            else stored
        )

    def with_noise(self, noise: Noise | None) -> Self:
        return replace(self, predictor=replace(self.predictor, noise=noise), has_noise=True)


def folder(arrays: Arrays, prefix: str) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def require_array(array: np.ndarray, kind: str, *shape: int) -> None:
    require(array.dtype.kind == kind and array.shape == shape)


def require(agree: bool | np.bool_) -> None:
    if not agree:
        raise ValueError("the parts of a model do not agree")
