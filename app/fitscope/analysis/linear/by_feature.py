"""The table of coefficients with one row and one test for each feature, and its levels or pieces beneath."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from fitscope.analysis.linear.effects import Test, effects_of
from fitscope.analysis.linear.inferred import INFERENCE, InferredResult
from fitscope.analysis.linear.penalised import MOST_IN_ORDER
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.listing import Listing, Measure
from fitscope.analysis.means import MOST_LEVELS
from fitscope.data.curves import Piece
from fitscope.data.kinds import Kind
from fitscope.data.terms import Number

P = INFERENCE["p"]
MOST_EFFECTS = 500


def by_feature(result: LinearResult, listing: Listing) -> Listing:
    """A feature that has one term, and no interaction, needs no second row. Of many, the leading ones come first."""
    if listing.terms is None or listing.bars is None or len(result.problem.columns) > MOST_EFFECTS:
        return listing
    effects, columns = effects_of(result), dict(zip(result.problem.features, result.problem.columns, strict=True))
    if len(effects) > MOST_EFFECTS:
        return listing
    if len(effects) > MOST_IN_ORDER:
        rank = {result.problem.features[at]: place for place, at in enumerate(result.ranked_features())}
        effects = dict(sorted(effects.items(), key=lambda effect: max(rank[name] for name, _ in effect[1][0])))
    products = [parts for parts, _ in effects.values() if len(parts) > 1]
    entries_of = defaultdict[int, list[int]](list)
    for entry, term in enumerate(listing.terms.tolist()):
        entries_of[term].append(entry)
    # -1 will stand for a feature's own row. The intercepts of many classes would fill the screen, so they go last.
    entries, last = ([], entries_of[-1]) if len(result.outputs) > 1 else (entries_of[-1], [])
    names, heads = [listing.names[at] for at in entries], [-1] * len(entries)
    categories: list[str | None] = [None] * len(entries)
    tests, of_heads = {}, {}
    if isinstance(result, InferredResult) and len(effects) < len(listing.names) - len(entries) + len(products):
        tests = {} if np.isnan(listing.columns[P]).all() else result.tests
    for name, (parts, terms) in effects.items():
        own, head, (feature, _) = sorted(at for term in terms for at in entries_of[term]), -1, min(parts)
        has_means = len(parts) == len(result.outputs) == 1 and 0 < len(columns[feature].levels) <= MOST_LEVELS
        if len(own) > 1 or any(parts < more for more in products):
            head, test, sizes = len(entries), tests.get(name), np.nan_to_num(listing.bars[own])
            of_heads[head] = test.p if test else np.nan, sizes[np.abs(sizes).argmax()]
            entries.append(-1)
            names.append(Measure(name, _meaning(result, name, test), P.write))
            heads.append(-1)
        entries += own
        names += [listing.names[at] + _unit(result, int(listing.terms[at])) for at in own]
        heads += [head] * len(own)
        categories += [feature if has_means else None] * (len(entries) - len(categories))
    entries, names = entries + last, names + [listing.names[at] for at in last]
    heads, categories = heads + [-1] * len(last), categories + [None] * len(last)
    cells = {heading: np.append(values, np.nan)[entries] for heading, values in listing.columns.items()}
    bars, terms_at = np.append(listing.bars, np.nan)[entries], np.append(listing.terms, -1)[entries]
    for head, (p, largest) in of_heads.items():
        bars[head] = largest
        if P in cells:
            cells[P][head] = p
    return replace(
        listing, names=names, columns=cells, bars=bars, terms=terms_at, heads=np.array(heads), categories=categories
    )


def _meaning(result: LinearResult, name: str, test: Test | None) -> str:
    if test is None:
        return f"{name}: click to show or hide its terms."
    statistic = f"{'χ²' if result.family.likelihood else 'F'} = {test.statistic:.4g} on {test.df} df"
    return f"{name}: its p tests all its terms, apart from its interactions ({statistic})."


def _unit(result: LinearResult, term: int) -> str:
    if not isinstance(factor := result.design.basis[term], Number):
        return ""
    following = result.design.basis.factors[term + 1 : term + 2]
    if any(isinstance(other, Piece) and other.feature == factor.feature for other in following):
        return ", straight part"
    written = result.table.formats.get(factor.feature)
    unit = "day" if result.table.kinds[factor.feature] is Kind.DATE else written and written.unit
    return f", per {unit}" if unit else ""
