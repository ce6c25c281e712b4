"""Homes as coarse places, and the borders that maps show."""

import json
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

import h3

from glycause.analyses.outbreaks.counts import checked_places
from glycause.errors import InputError
from glycause.monitor.settings import RegionSettings
from glycause.readers.counts import read_places

Ring = list[tuple[float, float]]

LARGEST_OUTLINE = 20_000_000
MOST_CORNERS = 10_000
"""More would not show on the map, so a finer outline is thinned."""


class Place(NamedTuple):
    place: str
    latitude: float
    longitude: float


class Atlas:
    """Turns what is said of a home into the place that is stored."""

    def __init__(self, region: RegionSettings) -> None:
        self.region = region

    def at(self, latitude: float, longitude: float) -> Place:
        if not (-90 <= latitude <= 90 and -180 <= longitude <= 180):
            raise InputError("latitude must be -90 to 90, and longitude -180 to 180.")
        cell = h3.latlng_to_cell(latitude, longitude, self.region.cell_resolution)
        return Place(cell, *h3.cell_to_latlng(cell))

    def named(self, name: str) -> Place:
        """A place from the region's table, or an H3 cell, which is coarsened if need be."""
        if listed := self.listed.get(normalize("NFC", name)):
            return listed
        if is_cell(name):
            return self.at(*h3.cell_to_latlng(name))
        table = self.region.places or "a table of places (region.places in the settings)"
        raise InputError(f"the place {name!r} is neither in {table} nor an H3 cell.")

    @cached_property
    def listed(self) -> dict[str, Place]:
        if not self.region.places:
            return {}
        return {
            row[0]: Place(*row) for row in checked_places(read_places(self.region.places)).rows()
        }


def cell_borders(places: Iterable[str]) -> dict[str, Ring]:
    """The borders, as longitude and latitude, of those places that are H3 cells."""
    return {p: [(x, y) for y, x in h3.cell_to_boundary(p)] for p in places if is_cell(p)}


def read_outline(path: Path | None) -> list[Ring]:
    """The rings of every polygon in a GeoJSON file."""
    if path is None:
        return []
    try:
        if path.stat().st_size > LARGEST_OUTLINE:
            raise ValueError(f"it is over {LARGEST_OUTLINE // 10**6} MB, so simplify it")
        rings = [ring for ring in _rings(json.loads(path.read_bytes())) if len(ring) > 3]
        if not rings:
            raise ValueError("it has no polygon")
        if not all(abs(x) <= 360 and abs(y) <= 90 for ring in rings for x, y in ring):
            raise ValueError("its coordinates are not degrees, so save it in WGS 84")
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: cannot be used as a GeoJSON outline: {error}.") from None
    step = 1 + sum(map(len, rings)) // MOST_CORNERS
    return [ring[:: min(step, len(ring) // 4)] for ring in rings]


def _rings(node: Any) -> Iterator[Ring]:
    match node:
        case {"features": parts} | {"geometries": parts}:
            for part in parts:
                yield from _rings(part)
        case {"geometry": geometry}:
            yield from _rings(geometry)
        case {"type": "Polygon" | "MultiPolygon" as kind, "coordinates": nested}:
            for polygon in [nested] if kind == "Polygon" else nested:
                yield from ([(float(at[0]), float(at[1])) for at in ring] for ring in polygon)


def is_cell(name: str) -> bool:
    return len(name) == 15 and bool(h3.is_valid_cell(name))
