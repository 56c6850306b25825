"""The mutants of a module, and how one is put into a running interpreter."""

import __future__

import ast
import inspect
import re
import sys
import zlib
from collections import Counter
from dataclasses import dataclass, is_dataclass
from functools import cached_property
from importlib import import_module
from itertools import takewhile
from pathlib import Path


def _both_ways(*pairs):
    return dict(pairs) | {new: old for old, new in pairs}


OPERATORS = _both_ways(
    (ast.Add, ast.Sub),
    (ast.Mult, ast.Div),
    (ast.BitAnd, ast.BitOr),
    (ast.LShift, ast.RShift),
    (ast.And, ast.Or),
    (ast.Lt, ast.LtE),
    (ast.Gt, ast.GtE),
    (ast.Eq, ast.NotEq),
    (ast.Is, ast.IsNot),
    (ast.In, ast.NotIn),
) | {ast.FloorDiv: ast.Mult, ast.Mod: ast.FloorDiv, ast.Pow: ast.Mult}
NAMES = _both_ways(
    ("min", "max"),
    ("minimum", "maximum"),
    ("argmin", "argmax"),
    ("any", "all"),
    ("lower", "upper"),
    ("smallest", "largest"),
)
ORDERS = _both_ways((">", "≥"), ("<", "≤"), ("=", "≠"), ("≻", "⪰"))
# Types, decorators and the text of errors are left alone.
_SKIPPED_FIELDS = {"annotation", "returns", "decorator_list", "bases", "exc"}
_CONTEXT_TOKENS = 5


@dataclass(frozen=True, eq=False)
class Mutant:
    """`holder[slot] = new` makes the change in its module's syntax tree.

    `name` shows the change among its neighbouring tokens, so it outlives edits elsewhere.
    `lines` is None for code that runs on import. `digest` is that of the enclosing definition.
    """

    name: str
    path: str
    function: str
    line: int
    lines: range | None
    digest: int
    top: ast.stmt
    holder: dict | list
    slot: str | int
    new: ast.AST


def mutants_of(path):
    """Every mutant of the file at this path, which is relative to the working directory."""
    found, seen = [], Counter()

    def visit(holder, slot, top, scopes, statement, runs_on_import):
        node = holder[slot]
        if isinstance(node, ast.stmt):
            statement = node
        if isinstance(node, ast.Assert) or "TypeAlias" in _annotation(node):
            return
        for new in _replacements(node):
            before = _tokens(statement)
            holder[slot] = new
            after = _tokens(new if node is statement else statement)
            holder[slot] = node
            function = ".".join(scope.name for scope in scopes) or "module"
            name = f"{path.removeprefix('verifiedml/')} {function}: {_change(before, after)}"
            seen[name] += 1
            name += f" #{seen[name]}" * (seen[name] > 1)
            line = getattr(node, "lineno", statement.lineno)
            last = (
                statement.body[0].lineno - 1 if hasattr(statement, "body") else statement.end_lineno
            )
            lines = None if runs_on_import else range(statement.lineno, last + 1)
            digest = zlib.crc32(ast.dump(scopes[-1] if scopes else top).encode())
            place = top, holder, slot, new
            found.append(Mutant(name, path, function, line, lines, digest, *place))
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            scopes = [*scopes, node]
        for field, value in ast.iter_fields(node):
            is_body = isinstance(node, ast.FunctionDef) and field == "body"
            context = top, scopes, statement, runs_on_import and not is_body
            if field in _SKIPPED_FIELDS:
                continue
            if isinstance(value, ast.AST):
                visit(vars(node), field, *context)
            for at, child in enumerate(value if isinstance(value, list) else ()):
                if isinstance(child, ast.AST):
                    visit(value, at, *context)

    body = ast.parse(Path(path).read_text(encoding="utf-8")).body
    for at, top in enumerate(body):
        if isinstance(top, ast.FunctionDef | ast.ClassDef | ast.Assign | ast.AnnAssign):
            visit(body, at, top, [], top, True)
    return found


def _annotation(node):
    return ast.unparse(node.annotation) if isinstance(node, ast.AnnAssign) else ""


def _replacements(node):
    match node:
        case ast.operator() | ast.boolop() | ast.cmpop() if type(node) in OPERATORS:
            yield OPERATORS[type(node)]()
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)) if value + 1 != value:
            yield ast.Constant(value + 1)
        case ast.Constant(value=str(value)) if value in ORDERS:
            yield ast.Constant(ORDERS[value])
        case ast.Name(id="min" | "max" | "any" | "all" as name):
            yield ast.Name(NAMES[name], ast.Load())
        case ast.Attribute(value=value, attr=name, ctx=ast.Load()) if name in NAMES:
            yield ast.Attribute(value, NAMES[name], ast.Load())
        case ast.Call(func=ast.Name(id="abs") | ast.Attribute(attr="abs"), args=[argument]):
            yield argument
        case ast.Expr(value=ast.Call()) | ast.Raise() | ast.AugAssign() | ast.Break():
            yield ast.Pass()
        case ast.Continue():
            yield ast.Break()


def _tokens(node):
    return re.findall(r"\s*(?:[\w.]+|'[^']*'|[<>=!*/]+|\S)", " ".join(ast.unparse(node).split()))


def _shared(first, second):
    return len(list(takewhile(bool, map(str.__eq__, first, second))))


def _change(before, after):
    """Such as `room ⟦/ → *⟧ 4`."""
    start = _shared(before, after)
    shared = _shared(before[start:][::-1], after[start:][::-1])
    old, new = ("".join(side[start : len(side) - shared]).strip() for side in (before, after))
    left, right = before[:start][-_CONTEXT_TOKENS:], before[len(before) - shared :]
    return f"{''.join(left)} ⟦{old[:50]} → {new[:50]}⟧{''.join(right[:_CONTEXT_TOKENS])}".strip()


def module_of(path):
    return import_module(path.removesuffix(".py").removesuffix("/__init__").replace("/", "."))


def install(mutants):
    """Changes the loaded code for good, so this belongs in a forked process.

    Functions are changed in place, and so also for whoever imported or decorated them.
    """
    for mutant in mutants:
        mutant.holder[mutant.slot] = mutant.new
    for top, path in {mutant.top: mutant.path for mutant in mutants}.items():
        tree = ast.fix_missing_locations(ast.Module([top], []))
        namespace, defined = vars(module_of(path)), {}
        exec(compile(tree, path, "exec", __future__.annotations.compiler_flag), namespace, defined)
        defined.pop("__annotations__", None)
        for name, new in defined.items():
            old = namespace[name]
            if isinstance(top, ast.FunctionDef | ast.ClassDef):
                _overwrite(old, new)
                continue
            if is_dataclass(old):  # such as an operator, which a table holds
                vars(old).update(vars(new))
                continue
            for module in list(sys.modules.values()):
                if getattr(module, "__dict__", {}).get(name, defined) is old:
                    setattr(module, name, new)


def _overwrite(old, new):
    if isinstance(old, type):
        for name, member in vars(new).items():
            if isinstance(member, int | float | tuple) and not name.startswith("__"):
                setattr(old, name, member)
            elif name in vars(old):
                _overwrite(vars(old)[name], member)
    elif isinstance(old, property):
        _overwrite(old.fget, new.fget)
    elif isinstance(old, cached_property):
        _overwrite(old.func, new.func)
    elif hasattr(old, "_compute"):  # the polynomials' own cached property
        _overwrite(old._compute, new._compute)
    elif hasattr(old, "__wrapped__"):
        _overwrite(old.__wrapped__, new.__wrapped__)
    elif inspect.isfunction(old):
        for part in ("__code__", "__defaults__", "__kwdefaults__"):
            setattr(old, part, getattr(new, part))
