"""How a spec's rows depend on each other, by what it asks and what the table shows; and so its default features."""

import numpy as np

from fitscope.analysis.rough import clustering, enough_for_pairs, rough_fit
from fitscope.analysis.selection import GROUP, WEIGHING
from fitscope.analysis.spec import COPIES, Spec
from fitscope.analysis.splitting import Grouped, Groups, Ordered, Shuffled, Splitter
from fitscope.data.kinds import Kind
from fitscope.data.roles.clocks import Clock, Series, clock_from, find_series, has_written_dates, series_along, units_of
from fitscope.data.roles.copies import find_copies
from fitscope.data.roles.features import IDENTIFIER, unsuitable
from fitscope.data.roles.names import SERIALS, SITES, has, noun
from fitscope.data.roles.subjects import (
    LEAST_NAMED,
    could_group,
    find_subject,
    is_constant_within,
    names_within,
    subjects,
)
from fitscope.data.roles.values import are_whole, distinct, numbered, without_trend
from fitscope.data.table import Table

WRITTEN_DATES = "dates written as text"


def splitter_for(table: Table, spec: Spec) -> Splitter:
    groups = _groups(table, spec)
    subject = groups.column if groups else None
    series = _series(table, spec, subject, copies=groups is not None and not subject)
    clock, units = (series.clock, series.units) if series else (None, ())
    if spec.validation is None and spec.order_by is None:
        # A subject's own count of days orders nothing but its own rows, and what never changes has no future.
        subject = subject or next((name for name in units if name in subjects(table, spec.target)), None)
        is_ordered = series is not None and not (
            subject and (not series.is_calendar or is_constant_within(table, str(spec.target), subject))
        )
    else:
        is_ordered = spec.validation != "random"
    if is_ordered:
        return Ordered(clock, units, groups)
    return Grouped(clock, units, groups) if groups else Shuffled(clock, units)


def is_aggregated(table: Table, spec: Spec) -> bool:
    """Whether the weights count cases: no two rows are alike, and most differ from another in the target alone."""
    weights = table.values(spec.weights) if spec.weights else np.zeros(1)
    if not (are_whole(weights) and len(weights) < np.nansum(weights) < 1e15):
        return False
    reasons = reasons_left_out(table, spec)
    names = [name for name in table.names[:50] if name != spec.target and name not in reasons]
    # A column such as a percentage may be worked out from the counts, and so differ within a cell.
    coarse = [name for name in names if distinct(table.values(name)) <= len(table) / 2]
    for chosen in (names, coarse, spec.features or names):
        cells, outcomes = units_of(table, tuple(chosen)), units_of(table, (*chosen, str(spec.target)))
        if (np.bincount(cells)[cells] > 1).mean() >= 0.5 and distinct(outcomes) > 0.9 * len(table):
            return True
    return False


def reasons_left_out(table: Table, spec: Spec) -> dict[str, str]:
    """The columns that are not features by default, each with its reason."""
    reasons = unsuitable(table, spec.target)
    reasons |= {name: WEIGHING for name in (spec.weights, spec.exposure) if name and name in table.kinds}
    if subject := _subject(table, spec, None):
        reasons |= _of_group(table, subject, spec.target)
    if not has_written_dates(table):
        return reasons
    series = find_series(
        table, spec.target, subject, not subject and spec.group is not False and find_copies(table) is not None
    )
    if series and table.kinds[series.clock.column] in (Kind.TEXT, Kind.CATEGORY):
        reasons[series.clock.column] = WRITTEN_DATES  # as levels, the later ones would all be unknown
    return reasons


def default_features(table: Table, spec: Spec) -> list[str]:
    reasons = reasons_left_out(table, spec)
    return [name for name in table.names if name != spec.target and name not in reasons]


def _of_group(table: Table, subject: str, target: str | None) -> dict[str, str]:
    nested = dict.fromkeys(names_within(table, subject), f"labels that differ for each {subject}")
    numbers = (name for name in subjects(table, target) if table.kinds[name] is Kind.NUMBER)
    nested |= {name: IDENTIFIER for name in numbers if has(name, SERIALS | SITES | {noun(subject)})}
    return {name: why for name, why in (nested | {subject: GROUP}).items() if name != target}


def _subject(table: Table, spec: Spec, features: tuple[str, ...] | None) -> str | None:
    """The one that was given, or that is named or built like one. The only feature is none."""
    if spec.group is not None:
        return spec.group if spec.group and spec.group in table.kinds else None
    subject = find_subject(table, spec.target, features or ())
    if subject is None or features is not None:
        return subject
    gone = {spec.target, *unsuitable(table, spec.target), *_of_group(table, subject, spec.target)}
    return subject if len(gone) < len(table.names) else None


def _groups(table: Table, spec: Spec) -> Groups | None:
    if spec.group is False:
        return None
    if spec.group and spec.group != COPIES:
        table.require([spec.group])
    if column := _subject(table, spec, spec.features) or (spec.group is None and _clustering_column(table, spec)):
        codes = table.codes(column)
        return Groups(column, numbered(np.where(codes < 0, np.nan, codes)) if codes.min() < 0 else codes)
    copies = find_copies(table)
    return None if copies is None else Groups(None, copies)


def _clustering_column(table: Table, spec: Spec) -> str | None:
    """One that is no feature, and by which the residuals cluster."""
    features = default_features(table, spec) if spec.features is None else spec.features
    tried = could_group(table, {str(spec.target), *features, str(spec.weights), str(spec.exposure)})[:10]
    fit = rough_fit(table, str(spec.target), features, table.kept, enough_for_pairs(len(table))) if tried else None
    if fit is None or fit.unexplained < 1e-12:
        return None
    shares = {}
    for name in tried:
        order = np.argsort(values := table.values(name)[fit.rows], kind="stable")
        residuals = fit.residuals[order]
        if table.kinds[name] is Kind.NUMBER:  # an amount that was left out makes a trend or steps, and no clusters
            step = np.append(0, np.cumsum(np.diff(table.values(str(spec.target))[fit.rows][order]) != 0))
            if step[-1] < LEAST_NAMED:
                residuals = residuals - (np.bincount(step, residuals) / np.bincount(step))[step]
            residuals = without_trend(residuals)
        share, chance = clustering(residuals, values[order])
        if chance < 0.001 and share > 0.02:
            shares[name] = share
    return max(shares, key=shares.__getitem__, default=None)


def _series(table: Table, spec: Spec, subject: str | None, copies: bool) -> Series | None:
    if spec.order_by is None:
        return find_series(table, spec.target, subject, copies)
    if spec.order_by is False:
        return None
    clock = clock_from(table, spec.order_by)
    if spec.then_by is not None:
        table.require(spec.then_by)
        clock = Clock(clock.column, spec.then_by)
    return series_along(table, clock, spec.target, subject, copies) or Series(clock, (subject,) if subject else ())
