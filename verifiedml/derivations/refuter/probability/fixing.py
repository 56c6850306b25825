"""Giving values to sizes and indices, throughout a term or an assumption."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from verifiedml.derivations import terms as t
from verifiedml.derivations.refuter.indices import ORDERS

Part = TypeVar("Part")


class NoModel(Exception):
    """No probability space of the kinds that are tried provably meets the assumptions."""


class Fixing:
    """What does not change stays the same object, and what does has one image."""

    def __init__(self, values: Mapping[t.IndexVariable, int]) -> None:
        self._values = values
        # Each part is kept with its image, so that its id stays its own.
        self._done: dict[int, tuple[Any, Any]] = {}

    def __call__(self, part: Part) -> Part:
        if not self._values:
            return part
        if id(part) not in self._done:
            self._done[id(part)] = part, self._image(part)
        image: Part = self._done[id(part)][1]
        return image

    def _image(self, part: Any) -> Any:
        if isinstance(part, t.Index) and part.variable and part.variable in self._values:
            return t.Index(None, self._values[part.variable] + part.offset)
        return with_parts(part, self)


def with_parts(part: Any, new: Any) -> Any:
    """The tuple or dataclass with `new` applied to each of its direct parts."""
    if isinstance(part, tuple):
        items = tuple(map(new, part))
        return part if all(a is b for a, b in zip(items, part, strict=True)) else items
    if not is_dataclass(part) or isinstance(part, type):
        return part
    old = {each.name: getattr(part, each.name) for each in fields(part)}
    changed = {name: image for name, value in old.items() if (image := new(value)) is not value}
    return replace(part, **changed) if changed else part


def whole(index: t.Index) -> int:
    if index.variable is not None:
        raise NoModel
    return index.offset


def values_in(span: t.Range) -> range:
    return range(whole(span.low), whole(span.high) + 1)


def unrolled(binders: Sequence[t.Binder], body: Part) -> Iterator[Part]:
    """The body at each choice of the binders' values."""
    if not binders:
        yield body
        return
    binder, *others = binders
    assert binder.variable.range
    for value in values_in(binder.variable.range):
        fix = Fixing({binder.variable: value})
        if all(ORDERS[c.operator](whole(c.left), whole(c.right)) for c in fix(binder.conditions)):
            yield from unrolled(fix(tuple(others)), fix(body))
