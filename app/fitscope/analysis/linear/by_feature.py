"""The table of coefficients with one row and one test for each feature, and its levels or pieces beneath."""

from dataclasses import replace

import numpy as np

from fitscope.analysis.linear.effects import effects_of
from fitscope.analysis.linear.inferred import INFERENCE, InferredResult
from fitscope.analysis.listing import Listing, Measure
from fitscope.analysis.means import MOST_LEVELS
from fitscope.data.curves import Piece
from fitscope.data.kinds import Kind
from fitscope.data.terms import Number

P = INFERENCE["p"]
MOST_EFFECTS = 500


def by_feature(result: InferredResult, listing: Listing) -> Listing:
    """A feature that has one term, and no interaction, needs no second row."""
    effects, columns = effects_of(result), dict(zip(result.problem.features, result.problem.columns, strict=True))
    if listing.terms is None or listing.bars is None or len(effects) > MOST_EFFECTS:
        return listing
    products = [parts for parts, _ in effects.values() if len(parts) > 1]
    entries = np.flatnonzero(listing.terms < 0).tolist()  # -1 will stand for a feature's own row
    names, heads = [listing.names[at] for at in entries], [-1] * len(entries)
    categories: list[str | None] = [None] * len(entries)
    tested, is_known = {}, not np.isnan(listing.columns[P]).all()
    for name, (parts, terms) in effects.items():
        own, head, (feature, _) = np.flatnonzero(np.isin(listing.terms, terms)).tolist(), -1, min(parts)
        has_means = len(parts) == len(result.outputs) == 1 and 0 < len(columns[feature].levels) <= MOST_LEVELS
        if len(own) > 1 or any(parts < more for more in products):
            head = len(entries)
            test = result.tests[name] if is_known else None
            tested[head] = test.p if test else np.nan
            how = (
                f"{'χ²' if result.family.likelihood else 'F'} = {test.statistic:.4g} on {test.df} df. " if test else ""
            )
            entries.append(-1)
            names.append(
                Measure(name, f"{name}: {how}Its p tests all its terms, apart from its interactions.", P.write)
            )
            heads.append(-1)
        entries += own
        names += [listing.names[at] + _unit(result, int(listing.terms[at])) for at in own]
        heads += [head] * len(own)
        categories += [feature if has_means else None] * (len(entries) - len(categories))
    cells = {heading: np.append(values, np.nan)[entries] for heading, values in listing.columns.items()}
    if tested:  # the tests must be in sight
        cells = {heading: cells[heading] for heading in (next(iter(cells)), P, *cells)}
    cells[P][list(tested)] = list(tested.values())
    bars, terms_at = np.append(listing.bars, np.nan)[entries], np.append(listing.terms, -1)[entries]
    return replace(
        listing, names=names, columns=cells, bars=bars, terms=terms_at, heads=np.array(heads), categories=categories
    )


def _unit(result: InferredResult, term: int) -> str:
    if not isinstance(factor := result.design.basis[term], Number):
        return ""
    if any(isinstance(other, Piece) and other.feature == factor.feature for other in result.design.basis.factors):
        return ", straight part"
    written = result.table.formats.get(factor.feature)
    unit = "day" if result.table.kinds[factor.feature] is Kind.DATE else written and written.unit
    return f", per {unit}" if unit else ""
