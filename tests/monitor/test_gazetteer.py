import h3
import pytest

from glycause.monitor.gazetteer import Gazetteer, from_town
from glycause.monitor.geography import Place
from glycause.monitor.settings import RegionSettings
from tests.monitor.parts import HOME, TOWNS


def name(at, places=None):
    cell = Place(h3.latlng_to_cell(*at, 6), *at)
    return Gazetteer(RegionSettings(timezone="UTC", places=places)).locate(cell).name


@pytest.mark.parametrize(
    ("at", "expected"),
    [
        (HOME, "Oslo"),
        ((48.87, 2.33), "Paris"),
        # A fifth of a degree of latitude is 22 km.
        ((78.2233 + 0.2, 15.6469), "22 km N of Longyearbyen"),
    ],
)
def test_a_cell_goes_by_its_city_or_by_the_way_from_the_nearest_settlement(at, expected):
    assert name(at) == expected


def test_the_regions_own_places_come_first_where_there_are_any(tmp_path):
    (places := tmp_path / "places.csv").write_text(
        "place,latitude,longitude\nSentrum,59.91,10.75\nEast end,-16.8,179.95\n"
    )
    positions = HOME, (-16.8, -179.95), TOWNS["Hamar"]
    assert [name(at, places) for at in positions] == ["Sentrum", "11 km E of East end", "Hamar"]


def test_a_table_that_has_gone_missing_does_not_stop_the_naming(tmp_path):
    assert name(HOME, tmp_path / "places.csv") == "Oslo"


def test_a_vague_position_is_not_given_by_a_village():
    assert name(village := (61.1333, 11.3667)) == "Rena"
    assert from_town(*village).name.endswith(" of Elverum")
