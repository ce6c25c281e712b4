"""A map of places and circles, with names, a scale and north. It needs no tile server."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import altair as alt
import numpy as np
import polars as pl

from glycause.arrays import Floats
from glycause.charts import palette
from glycause.charts.style import WIDTH, Chart, data

Ring = Sequence[Sequence[float]]
"""The corners of a border, as longitude and latitude."""

KM_PER_DEGREE, SMALLEST_SPAN_KM = 111.2, 20
HEIGHT = 480
LETTER, LINE = 10, 22
"""The room for text in pixels, which is enough for the larger letters of a phone."""
MOST_NAMES = 18
FEWEST_FOR_LARGEST = 5
"""The cases that a dot of full size stands for at least, lest one look like many."""

ALERT, CHANCE, OTHER = "in an alert", "within chance", "other places"
LITTLE_DATA, NO_DATA = "little data", "no data"
_COLOURS = {
    ALERT: palette.LOW,
    CHANCE: palette.VERY_HIGH,
    OTHER: palette.INNER,
    LITTLE_DATA: palette.CARBS,
    NO_DATA: palette.MUTED,
}
KEY = alt.Legend(title=None, symbolOpacity=1, columnPadding=45)
"""With room for the larger letters of a phone."""


class Circle(NamedTuple):
    latitude: float
    longitude: float
    radius_km: float
    label: str


class Landmark(NamedTuple):
    name: str
    latitude: float
    longitude: float


class Backdrop(NamedTuple):
    cells: Mapping[str, Ring] = {}
    """The borders of those places that have any."""
    outline: Sequence[Ring] = ()
    labels: Sequence[Landmark] = ()
    """In order of importance. Those for which there is no room are left out."""


def region_map(
    places: pl.DataFrame, circles: Sequence[Circle], backdrop: Backdrop, sized_by: str = ""
) -> Chart:
    """`places` has `place, latitude, longitude, status`, and `cases` if `sized_by` names them."""
    points = [
        *places["longitude", "latitude"].rows(),
        *((c.longitude, c.latitude) for c in circles),
    ]
    squeeze = np.cos(np.radians(np.mean(points, axis=0)[1]))

    def in_km(degrees: Ring) -> Floats:
        """On a plane, a border's winding and the date line do not matter."""
        apart = (np.reshape(degrees, (-1, 2)) - points[0] + 180) % 360 - 180
        return np.asarray((apart * [squeeze, 1] * KM_PER_DEGREE).round(3))

    borders = [in_km(ring) for ring in backdrop.outline]
    spots, centres = np.split(in_km(points), [places.height])
    span = max(np.ptp(np.vstack([spots, centres, *borders]), axis=0).max(), SMALLEST_SPAN_KM)
    turn = np.linspace(0, 2 * np.pi, 73)
    unit = np.column_stack([np.sin(turn), np.cos(turn)])
    rings = [
        at + unit * max(c.radius_km, span / 40) for at, c in zip(centres, circles, strict=True)
    ]
    viewport = _Viewport.around(np.vstack([spots, *rings, *borders]))
    numbers = [
        (*ring[0] + [0, LINE / 2 * viewport.pixel], circle.label)
        for ring, circle in zip(rings, circles, strict=True)
    ]
    lines, legends = viewport.scale_and_north()
    wanted = [(*in_km([(east, north)])[0], name) for name, north, east in backdrop.labels]
    names = list(islice(viewport.with_room(wanted, numbers + legends), MOST_NAMES))

    shown = [status for status in _COLOURS if status in places["status"]]
    scale = alt.Scale(domain=shown, range=[_COLOURS[status] for status in shown])
    colour = alt.Color("status:N", scale=scale, legend=None if shown == [OTHER] else KEY)
    tiled = places.filter(pl.col("place").is_in(list(backdrop.cells)))
    tiles = [in_km(backdrop.cells[place]) for place in tiled["place"]]
    layers = [
        _shapes([viewport.edge], fill=None, stroke=palette.RULE),
        _shapes(borders, fill=palette.BAND, stroke=palette.MUTED, strokeWidth=0.6),
        _shapes(tiles, tiled["status"], opacity=0.35, stroke="white").encode(colour),
        _dots(places.with_columns(x=spots[:, 0], y=spots[:, 1]), sized_by).encode(colour),
        _shapes([*rings, *lines], fill=None, stroke=palette.INK),
        _points(_table([at for at, _ in names])).mark_square(size=14, color=palette.INK, opacity=1),
        *_texts([*(text for _, text in names), *legends], color=palette.INK),
        *_texts(numbers, color=palette.VERY_LOW, fontWeight="bold"),
    ]
    chart: Chart = alt.layer(*layers, width=WIDTH, height=HEIGHT).project("identity", reflectY=True)
    return chart


_Text = tuple[Any, ...]
"""Kilometres east and north, and the words."""


class _Viewport(NamedTuple):
    """The part of the plane that is drawn."""

    middle: Floats
    pixel: float
    """In kilometres."""

    @classmethod
    def around(cls, points: Floats) -> "_Viewport":
        low, high = points.min(axis=0), points.max(axis=0)
        room = np.subtract((WIDTH, HEIGHT), 3 * LINE)
        return cls((low + high) / 2, (np.maximum(high - low, SMALLEST_SPAN_KM) / room).max())

    def at(self, *pixels: tuple[float, float]) -> Floats:
        """From the bottom left."""
        return self.middle + np.subtract(pixels, (WIDTH / 2, HEIGHT / 2)) * self.pixel

    @property
    def edge(self) -> Floats:
        return self.at((0, 0), (WIDTH, 0), (WIDTH, HEIGHT), (0, HEIGHT))

    def scale_and_north(self) -> tuple[list[Floats], list[_Text]]:
        decade = 10 ** np.floor(np.log10(longest := WIDTH / 5 * self.pixel))
        km = max(step * decade for step in (1, 2, 5) if step * decade <= longest)
        bar, x, y = km / self.pixel, WIDTH - LINE, HEIGHT - 30
        arrow = self.at((x, y), (x + 6, y - 22), (x, y - 16), (x - 6, y - 22))
        above_bar, above_arrow = self.at((12 + bar / 2, LINE), (x, y + LINE / 2))
        texts = [(*above_bar, f"{km:g} km"), (*above_arrow, "N")]
        return [self.at((12, 10), (12 + bar, 10)), arrow], texts

    def with_room(
        self, wanted: Sequence[_Text], fixed: Sequence[_Text]
    ) -> Iterator[tuple[_Text, _Text]]:
        """Each point with its name below or else above it, if that is clear of all before."""
        placed = list(fixed)
        for x, y, name in wanted:
            choices = ((x, y + side * LINE / 2 * self.pixel, name) for side in (-1, 1))
            if text := next((each for each in choices if self._is_clear(each, placed)), None):
                placed.append(text)
                yield (x, y, name), text

    def _is_clear(self, text: _Text, placed: Sequence[_Text]) -> bool:
        x, y, name = text
        east, north = np.abs((x, y) - self.middle) / self.pixel
        if 2 * east + LETTER * len(name) > WIDTH or 2 * north + LINE > HEIGHT:
            return False
        return not any(
            name == other
            or (
                abs(y - other_y) < 1.2 * LINE * self.pixel
                and abs(x - other_x) < LETTER * (len(name + other) / 2 + 1) * self.pixel
            )
            for other_x, other_y, other in placed
        )


def _dots(places: pl.DataFrame, sized_by: str) -> Any:
    dots = _points(places).mark_circle(opacity=0.85, size=30)
    if not sized_by:
        return dots
    largest = min(400, 40_000 / len(places) + 20)
    # Where nothing is known, the smallest dot would say that there was no case.
    unknown = (pl.col("status") == NO_DATA) & (pl.col("cases") == 0)
    most = max(FEWEST_FOR_LARGEST, places.select(pl.max("cases")).item())
    sizes = alt.Scale(domain=[0, most], range=[largest / 40, largest])
    legend = alt.Legend(
        orient="bottom", tickMinStep=1, format="d", symbolFillColor=palette.INNER, titleLimit=WIDTH
    )
    size = alt.Size("cases:Q", title=sized_by, scale=sizes, legend=legend)
    known = dots.properties(data=data(places.filter(~unknown)))
    crosses = _points(places.filter(unknown)).mark_point(shape="M-1,-1L1,1M-1,1L1,-1", size=40)
    return alt.layer(known.encode(size, tooltip=["place:N", "cases:Q"]), crosses)


def _texts(texts: Sequence[_Text], **look: Any) -> list[Any]:
    """Over a white rim, which keeps them legible on any shape."""
    words = _points(_table(texts)).encode(text="text:N")
    rim = words.mark_text(fontSize=13, stroke="white", strokeWidth=3, opacity=0.8, **look)
    return [rim, words.mark_text(fontSize=13, **look)]


def _table(texts: Sequence[_Text]) -> pl.DataFrame:
    return pl.DataFrame(texts, {"x": float, "y": float, "text": str}, orient="row")


def _points(table: pl.DataFrame) -> Any:
    return alt.Chart(data(table)).encode(longitude="x:Q", latitude="y:Q")


def _shapes(rings: Sequence[Floats], statuses: pl.Series | None = None, **look: Any) -> Any:
    features = [
        {
            "type": "Feature",
            "status": None if statuses is None else statuses[index],
            "geometry": {"type": "Polygon", "coordinates": [[*ring.tolist(), ring[0].tolist()]]},
        }
        for index, ring in enumerate(rings)
    ]
    return alt.Chart(
        alt.InlineData(values=json.dumps(features), format={"type": "json"})
    ).mark_geoshape(aria=False, **look)
