"""The zones that a scan tries: circles of every size around every place."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from glycause.arrays import Booleans, Floats, Integers
from glycause.errors import InputError

EARTH_RADIUS_KM = 6367.0
"""The sphere on which SaTScan measures, so that the same places fall inside a circle."""
MOST_CIRCLES = 50_000_000


@dataclass(frozen=True)
class Circles:
    """Arrays have a row per centre, which runs through the places from nearest to furthest."""

    members: Integers
    """Indices of places. Past the widest circle a row holds the number of places."""
    radius: Floats
    """The distance of each member; infinite past the widest circle."""
    tour: Integers
    """The centres in an order that keeps neighbours together, and so their members in cache."""

    @property
    def closes(self) -> Booleans:
        """Whether a circle can end at each member: places equally far away enter together."""
        following = np.column_stack([self.radius[:, 1:], np.full(len(self.radius), np.inf)])
        return np.asarray(following > self.radius * (1 + 1e-9))

    def totals(self, values: Floats | Integers) -> Floats:
        """The sum of a value per place over every circle."""
        return np.append(values, 0.0)[self.members].cumsum(axis=1)

    def apart(self, ranked: Iterable[int], sizes: Integers) -> Iterator[tuple[int, Integers]]:
        """Centres and members of the circles that share no place with an earlier one."""
        taken = np.zeros(len(self.members), bool)
        for centre in ranked:
            places = self.members[centre, : sizes[centre]]
            if not taken[places].any():
                taken[places] = True
                yield int(centre), places


def circles_on_plane(points: Floats, max_radius: float) -> Circles:
    """Every circle of places around each of `points`, which has a row of coordinates per place.

    Returns
    -------
    Circles
        Up to `max_radius`, in the unit of the coordinates.
    """
    tree, reach = KDTree(points), max_radius * (1 + 1e-9) + 1e-12
    widest = int(tree.query_ball_point(points, reach, return_length=True).max())
    if widest * len(points) > MOST_CIRCLES:
        raise InputError(
            f"{len(points):,} places with up to {widest:,} in one circle make more than "
            f"{MOST_CIRCLES:,} circles. Use a smaller radius or coarser places."
        )
    radius, members = tree.query(points, range(1, widest + 1), distance_upper_bound=reach)
    return Circles(np.asarray(members, np.int64), np.asarray(radius), tree.indices)


def circles_on_earth(latitude: Floats, longitude: Floats, max_km: float) -> Circles:
    """Every circle of places around each place, from coordinates in degrees.

    Returns
    -------
    Circles
        Up to `max_km`, by great-circle distance in km.
    """
    north, east = np.radians(latitude), np.radians(longitude)
    points = np.column_stack(
        [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    )
    chords = circles_on_plane(points, 2 * np.sin(min(max_km / EARTH_RADIUS_KM, np.pi) / 2))
    arcs = 2 * EARTH_RADIUS_KM * np.arcsin((chords.radius / 2).clip(max=1))
    return replace(chords, radius=np.where(np.isinf(chords.radius), np.inf, arcs))
