"""The words and pictures of a bulletin."""

from collections.abc import Sequence
from datetime import date, timedelta

import polars as pl
from jinja2 import ChoiceLoader, PackageLoader

from glycause.charts.maps import ALERT, OTHER, Backdrop, Circle, Landmark, region_map
from glycause.charts.outbreaks import counted, epidemic_curve
from glycause.charts.style import as_png, styled
from glycause.errors import InputError
from glycause.monitor.gazetteer import Bearing, Gazetteer, from_town, towns_around
from glycause.monitor.geography import Place, cell_borders, read_outline
from glycause.monitor.privacy import Band, Bulletin, Heading, severity
from glycause.monitor.settings import RegionSettings, Settings
from glycause.report import html

TEMPLATES = html.TEMPLATES.overlay(
    loader=ChoiceLoader([PackageLoader("glycause.monitor"), PackageLoader("glycause.report")])
)
SUBJECTS: dict[str, str] = {
    Heading.ALERT: "Outbreak alert {}",
    Heading.UPDATE: "Update on outbreak alert {}",
    Heading.WITHDRAWN: "Outbreak alert {}",
    Heading.REINSTATED: "Reinstated outbreak alert {}",
}


def in_words(band: Band) -> str:
    return f"{band[0]:,} to {band[1]:,}" if band[0] else f"{band[1]} or fewer"


def bearing(gazetteer: Gazetteer, news: Bulletin) -> Bearing | None:
    """It is worked out from the bulletin alone, and so gives nothing more away."""
    if not news.area:
        return None
    return gazetteer.locate(news.anchor) if news.anchor else from_town(*news.area[:2])


def whereabouts(gazetteer: Gazetteer, news: Bulletin) -> str:
    found = bearing(gazetteer, news)
    return found.phrase if found else "in the whole region"


def place_names(gazetteer: Gazetteer, news: Bulletin) -> list[str]:
    return list(dict.fromkeys(gazetteer.locate(place).name for place in news.members))


def subject(settings: Settings, news: Bulletin) -> str:
    heading = SUBJECTS.get(news.heading, news.heading).format(news.alert)
    where = f", {whereabouts(Gazetteer(settings.region), news)}" if news.area else ""
    state = "withdrawn" if news.heading == Heading.WITHDRAWN else f"{news.severity} severity"
    return f"{heading}{where} ({settings.region.name}): {state}"


def sms(settings: Settings, news: Bulletin) -> str:
    if news.heading == Heading.WITHDRAWN:
        return f"{subject(settings, news)}. With later data, it is within what chance brings."
    days = " to ".join(f"{day.day} {day:%b}" for day in sorted({news.start, news.end}))
    radius = f" Radius {news.area[2]} km, widened for privacy." if news.area else ""
    size = f"{in_words(news.observed)} cases"
    if news.graded:
        size = f"{in_words(news.observed)} people with signs, {in_words(news.expected)} expected"
    return f"{subject(settings, news)}. {size}, {days}.{radius}"


def email(settings: Settings, news: Bulletin, picture_prefix: str) -> str:
    gazetteer = Gazetteer(settings.region)
    template = "withdrawal.html" if news.heading == Heading.WITHDRAWN else "bulletin.html"
    return TEMPLATES.get_template(template).render(
        news=news,
        subject=subject(settings, news),
        whereabouts=whereabouts(gazetteer, news),
        named=place_names(gazetteer, news),
        in_words=in_words,
        counted=counted(news.graded),
        timezone=settings.region.timezone,
        dashboard=settings.server.public_url,
        picture_prefix=picture_prefix,
    )


def pictures(settings: Settings, news: Bulletin) -> dict[str, bytes]:
    if news.heading == Heading.WITHDRAWN:
        return {}
    daily = pl.DataFrame(news.curve, ["date", "cases", "at_most"], orient="row")
    title = f"{counted(news.graded)} each day, in bands of ten"
    charts = {"curve.png": epidemic_curve(daily, title)}
    if news.area and (found := bearing(Gazetteer(settings.region), news)):
        places = pl.DataFrame(
            [(*where, ALERT if inside else OTHER) for *where, inside in news.places],
            {"place": pl.String, "latitude": float, "longitude": float, "status": pl.String},
            orient="row",
        )
        circle = Circle(*news.area, f"Alert {news.alert}")
        shown = [Place(name, north, east) for name, north, east, _ in news.places]
        behind = backdrop(settings.region, shown, [found.landmark])
        charts["map.png"] = region_map(places, [circle], behind)
    return {name: as_png(styled(chart), 1.5) for name, chart in charts.items()}


def backdrop(
    region: RegionSettings, places: Sequence[Place], landmarks: Sequence[Landmark]
) -> Backdrop:
    """Borders, and names: the alerts' `landmarks`, then the region's own, then towns."""
    try:
        outline = read_outline(region.outline)
    except InputError:  # `serve` and `init` report it. It must not hold an alert or a page back.
        outline = []
    gazetteer = Gazetteer(region)
    own = [found.landmark for place in places if (found := gazetteer.among_own(place))]
    towns = towns_around([each[1:] for each in places or landmarks])
    cells = cell_borders(each.place for each in places)
    return Backdrop(cells, outline, [*landmarks, *own, *towns])


def sample(today: date) -> Bulletin:
    """Made-up figures, with which to try the addresses."""
    return Bulletin(
        alert=0,
        heading="TEST, not a real alert",
        start=today - timedelta(1),
        end=today,
        severity=severity(0, 0),
        recurrence_days=1000,
        observed=(21, 30),
        expected=(0, 10),
        curve=[(today - timedelta(n), *((0, 10) if n > 1 else (11, 20))) for n in range(14)],
        area=None,
        places=[],
    )
