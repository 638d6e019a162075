"""Formulas over a table's columns, such as `price / area`. They are parsed, and only their own operators are run."""

import ast
import operator
import re
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from fitscope.data.curves import periods
from fitscope.data.kinds import Kind, dates_of, days_of, label_of
from fitscope.data.reading import matches
from fitscope.data.shapes import quote
from fitscope.data.table import Table
from fitscope.errors import InputError
from fitscope.wording import listed

MOST_LETTERS = 1000
FUNCTIONS: dict[str, tuple[int, Callable[..., Any]]] = {
    "log": (1, np.log), "log10": (1, np.log10), "exp": (1, np.exp), "sqrt": (1, np.sqrt), "abs": (1, np.abs),
    "round": (1, lambda x: np.trunc(x + np.copysign(0.5, x))), "floor": (1, np.floor),
    "min": (2, np.minimum), "max": (2, np.maximum),
    "if": (3, lambda test, yes, no: np.where(np.isnan(test), np.nan, np.where(test != 0, yes, no))),
    "year": (1, lambda days: dates_of(days).astype("datetime64[Y]").astype(np.int64) + 1970 + 0 * days),
    "month": (1, lambda days: periods(days, "month")), "weekday": (1, lambda days: periods(days, "weekday") + 1),
}  # fmt: skip
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.Mod: np.mod,
    ast.Pow: np.power, ast.USub: np.negative, ast.UAdd: np.positive, ast.Not: np.logical_not,
    ast.And: np.logical_and, ast.Or: np.logical_or, ast.Eq: operator.eq, ast.NotEq: operator.ne,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
}  # fmt: skip
_SPELLINGS = {"^": "**", "=": "==", "<>": "!=", "×": "*", "−": "-", "≤": "<=", "≥": ">="}
_TOKEN = re.compile(
    r"""`((?:[^`]|``)*)`|("[^"]*"|'[^']*')|((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(\w+)|(\*\*|[<>=!]=|<>|\S)"""
)


def spelled(text: str, table: Table) -> str:
    """With every column in backticks. Where names start alike, the longest is meant."""
    if len(text) > MOST_LETTERS:
        raise InputError(f"A formula can have at most {MOST_LETTERS:,} characters.")
    names, pieces, at = sorted(filter(str.strip, table.names), key=len, reverse=True), [], 0
    while token := _TOKEN.search(text, at):
        rest, (name, words, figure, word, _) = text[token.start() :], token.groups()
        is_call = word and word.lower() in FUNCTIONS and rest[len(word) :].lstrip().startswith("(")
        fitting = (own for own in names if rest.startswith(own) and not re.match(r"\w\w", rest[len(own) - 1 :]))
        bare = None if name is not None or words else next(fitting, None)
        if bare and (len(bare) > len(token[0]) or (word and not is_call)):
            piece, at = quote(bare), token.start() + len(bare)
        elif name is not None or (word and not is_call and word.lower() not in ("and", "or", "not")):
            table.require([name := table.spelling(word or name.replace("``", "`"))])
            piece, at = quote(name), token.end()
        else:
            piece, at = token[0] if words or figure else token[0].lower(), token.end()
        pieces.append(piece)
    return " ".join(pieces)


def inputs_of(formula: str) -> list[str]:
    """This and the next two take what `spelled` gave."""
    return list(dict.fromkeys(t[1].replace("``", "`") for t in _TOKEN.finditer(formula) if t[1] is not None))


def renamed(formula: str, old: str, new: str) -> str:
    return _TOKEN.sub(lambda token: quote(new) if token[0] == quote(old) else token[0], formula)


def evaluate(formula: str, table: Table, is_new: bool = False) -> np.ndarray:
    """True is 1 and false 0. What has no value, such as 1/0, is missing. One that `is_new` must name real labels."""
    names, source = inputs_of(formula), []
    for token in _TOKEN.finditer(formula):
        name, words, figure, word, mark = token.groups()
        if name is not None:
            source.append(f"column_{names.index(name.replace('``', '`'))}")
        elif words or figure:
            source.append(ascii(words[1:-1]) if words else repr(min(float(figure), 1e308)))
        else:
            source.append(f"call_{word}" if word in FUNCTIONS else _SPELLINGS.get(mark, token[0]).replace("#", "?"))
    try:
        with np.errstate(all="ignore"):
            values = _Evaluator(table, names, is_new).number(ast.parse(" ".join(source), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise InputError(
            "The formula is not complete. Check its brackets, and that signs stand between values."
        ) from error
    return np.where(np.isfinite(values), values, np.nan) + np.zeros(len(table))


class _Evaluator:
    def __init__(self, table: Table, names: list[str], is_new: bool) -> None:
        self._is_new = is_new
        self._table, self._names = table, {f"column_{at}": name for at, name in enumerate(names)}

    def number(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(float(value)):
                return np.float64(value)
            case ast.Constant(str(text)):
                raise InputError(f"“{text}” is text, which can only be compared with a column of labels or dates.")
            case ast.Name(key) if name := self._names.get(key):
                if self._table.kinds[name] in (Kind.CATEGORY, Kind.TEXT):
                    raise InputError(f'{name} holds labels, not numbers. Compare it with one, as in {name} = "yes".')
                return self._table.values(name)
            case ast.UnaryOp(op, value) if type(op) in _OPERATORS:
                return _applied(op, [self.number(value)])
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _applied(op, [self.number(left), self.number(right)])
            case ast.BoolOp(op, values):
                return reduce(lambda a, b: _applied(op, [a, b]), map(self.number, values))
            case ast.Compare(left, ops, rest):
                pairs = zip(ops, [left, *rest], rest, strict=False)
                return reduce(np.multiply, (self._compared(*own) for own in pairs))
            case ast.Call(ast.Name(key), values, []) if (name := key.removeprefix("call_")) in FUNCTIONS:
                count, function = FUNCTIONS[name]
                if len(values) != count:
                    raise InputError(
                        f"{name}() takes {count} {'value' if count == 1 else 'values, with commas between'}."
                    )
                return function(*map(self.number, values))
        raise InputError(
            f"A formula has columns, numbers, + − * / ^ %, comparisons, and, or, not, and {listed(FUNCTIONS, 20)}."
        )

    def _compared(self, op: ast.cmpop, left: ast.expr, right: ast.expr) -> Any:
        match left, right:
            case ast.Name(key), ast.Constant(str(text)) if name := self._names.get(key):
                return _applied(op, self._beside(name, text, op))
            case ast.Constant(str(text)), ast.Name(key) if name := self._names.get(key):
                return _applied(op, self._beside(name, text, op)[::-1])
        return _applied(op, [self.number(left), self.number(right)])

    def _beside(self, name: str, text: str, op: ast.cmpop) -> list[Any]:
        """A column and a text, as numbers that compare as they do."""
        table = self._table
        if table.kinds[name] is Kind.DATE:
            if pd.isna(date := pd.to_datetime(text, format="ISO8601", errors="coerce")):
                raise InputError(f"“{text}” is no date. Write it as in 2024-01-31.")
            return [table.values(name), days_of(date.to_datetime64())]
        if not isinstance(op, ast.Eq | ast.NotEq):
            raise InputError(f"The labels of {name} can only be compared with = and <>.")
        if self._is_new and (labels := table.column(name).labels) and matches(labels, [text])[0] is None:
            raise InputError(f"{name} is never “{text}”. It is {listed(labels, 8, 'or')}.")
        codes, cells = pd.factorize(table.frame[name])
        is_it = [found is not None for found in matches([text], list(map(label_of, cells)))]
        return [np.append(np.array(is_it, float), np.nan)[codes], 1.0]


def _applied(op: ast.AST, values: Iterable[Any]) -> Any:
    values = list(values)
    return np.where(reduce(np.logical_or, map(np.isnan, values)), np.nan, _OPERATORS[type(op)](*values))
