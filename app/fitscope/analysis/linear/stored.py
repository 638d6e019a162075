"""A linear model as a project keeps it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fitscope.analysis.covariance import Covariance, Sandwich, Unknown
from fitscope.analysis.family import Family
from fitscope.analysis.linear.design import Coefficients, run_of
from fitscope.analysis.linear.predictor import LinearPredictor
from fitscope.analysis.predictor import Domain
from fitscope.analysis.spec import Spec
from fitscope.analysis.stored import Arrays, Facts, Stored, require, require_array
from fitscope.data.curves import CURVES, Curve
from fitscope.data.terms import NO_LEVEL, Basis, Dummy, Factor, Number
from fitscope.linear.levels.arrow import Levels
from fitscope.records import restored


@dataclass(frozen=True)
class StoredLinear(Stored):
    predictor: LinearPredictor
    penalty: float

    def _pack(self) -> tuple[Facts, Arrays]:
        model, basis = self.predictor, self.predictor.basis
        curves = {at: own for at, own in enumerate(basis.factors) if isinstance(own, Curve)}
        described = {str(at): [type(own).__name__.lower(), vars(own)] for at, own in curves.items()}
        facts: Facts = {"penalty": self.penalty} | ({"curves": described} if curves else {})
        level = np.array([factor.level for factor in basis.factors])
        arrays = {"source": basis.source, "level": level, "centre": basis.centre, "scale": basis.scale}
        arrays |= {"products": np.array(basis.pairs, int).reshape(-1, 2), "coefficients": model.coefficients.values}
        arrays |= {
            name: own for name, own in (("fill", model.coefficients.fill), ("null", model.null)) if own is not None
        }
        if covariance := model.covariance:
            facts |= {"sigma": covariance.sigma, "df_resid": covariance.df_resid}
            facts |= {"covariance": covariance.key, "covariance_name": covariance.name}
            arrays |= {"kept": covariance.kept, "cov_factor": covariance.cov_factor}
            if levels := covariance.levels:
                arrays |= {"level_centres": levels.centres, "level_sizes": levels.sizes}
            if covariance.level_meat is not None:
                arrays |= {"level_meat": covariance.level_meat}
        if isinstance(covariance, Sandwich):
            facts, arrays = (
                facts | {"df": covariance.df, "least_df": covariance.least_df},
                arrays | {"meat": covariance.meat, "doubts": covariance.doubts},
            )
        return facts, arrays

    @classmethod
    def _unpack(cls, facts: Facts, arrays: Arrays, family: Family, domain: Domain, spec: Spec) -> Self:
        basis = _basis(arrays, domain, facts.get("curves", {}))
        covariance = _covariance(facts, arrays, basis) if "cov_factor" in arrays else None
        coefficients = Coefficients(arrays["coefficients"], arrays.get("fill"))
        classes = len(family.target.levels)
        require_array(coefficients.values, "f", *([classes] if classes > 2 else []), len(basis) + 1)
        require_array(arrays.get("fill", np.zeros(len(basis))), "f", len(basis))
        require(float(facts["penalty"]) >= 0)
        predictor = LinearPredictor(family, domain, basis, coefficients, covariance, arrays.get("null"))
        predictor.estimate(list(domain.low[:, None]), intervals=True)  # whatever else disagrees fails here, not later
        return cls(arrays["rows"], predictor, float(facts["penalty"]))


def _covariance(facts: Facts, arrays: Arrays, basis: Basis) -> Covariance:
    kept, levels = arrays["kept"], None
    if "level_sizes" in arrays:
        require(basis.many_levels is not None)
        run = run_of(basis)
        require_array(arrays["level_sizes"], "f", run.length + 1)
        require_array(arrays["level_centres"], "f", run.length + 1, len(arrays["cov_factor"]))
        levels = Levels(run, len(basis) + 1, run.among_others(kept), arrays["level_centres"], arrays["level_sizes"])
    require_array(kept, "i", len(arrays["cov_factor"]) + (levels.run.length if levels else 0))
    common = kept, arrays["cov_factor"], float(facts["sigma"]), int(facts["df_resid"])
    key, name = str(facts["covariance"]), str(facts["covariance_name"])
    if key in ("classical", "unknown"):
        classical = Covariance(*common, levels=levels)
        return classical if key == "classical" else Unknown.of(classical)
    own = arrays["meat"], int(facts["df"]), arrays["doubts"], int(facts["least_df"])
    return Sandwich(*common, *own, key=key, name=name, levels=levels, level_meat=arrays.get("level_meat"))


def _basis(arrays: Arrays, domain: Domain, curves: Facts) -> Basis:
    described, pairs = [arrays[name] for name in ("source", "level", "centre", "scale")], arrays["products"]
    for array, kind in zip(described, "iiff", strict=True):
        require_array(array, kind, len(arrays["source"]))
    require_array(pairs, "i", len(pairs), 2)
    require((np.diff(arrays["source"], prepend=0) >= 0).all() and (arrays["scale"] > 0).all() and (pairs >= 0).all())
    labels, factors = [column.labels for column in domain.columns], list[Factor]()
    for source, level, centre, scale in zip(*(array.tolist() for array in described), strict=True):
        name = domain.columns[source].name
        require(level >= 0 if labels[source] else level == NO_LEVEL)
        factors.append(Dummy(name, labels[source][level], level) if labels[source] else Number(name, centre, scale))
    for at, (kind, learned) in curves.items():
        curve = restored(CURVES[kind], learned)
        require(curve.feature == factors[int(at)].feature)
        factors[int(at)] = curve
    return Basis([column.name for column in domain.columns], factors, pairs.tolist())
