import re
from urllib.parse import unquote

import pytest

import glycause as gc
from glycause.report import Subject, person_page
from glycause.report.html import percent
from glycause.report.sections import SECTIONS
from glycause.simulate import simulate_person
from tests.records import record_of, rows, sensor_trace

DAY = 96


def words(html):
    """What a reader sees."""
    return " ".join(re.sub(r"<(style|svg).*?</\1>|<[^>]+>", " ", html, flags=re.S).split())


def report_on(values, *choices, **facts):
    return words(person_page(Subject.of(sensor_trace(values, step=15, **facts), *choices)))


@pytest.fixture(scope="module")
def page():
    return person_page(Subject.of(simulate_person(30).record))


def test_the_report_needs_nothing_from_outside(page):
    assert not re.search(r"""(src|href)=["'](?!#|data:)|url\((?!#)|<script""", page)


def test_it_opens_with_three_findings(page):
    findings = re.search(r'<ol class="findings">(.*?)</ol>', page, re.S)[1]
    assert findings.count("<li>") == 3


def test_every_chart_has_a_text_alternative(page):
    pictures = re.findall(r'<(?:div class="chart"|svg class="strip")[^>]*>', page)
    assert len(pictures) > 30
    assert all(re.search(r'role="img" aria-label="[^"]{10,}"', tag) for tag in pictures)


def test_two_full_weeks_get_verdicts_and_gmi():
    text = report_on([150] * 14 * DAY)
    assert "meets the target of over 70%" in text
    assert "all meet their targets" in text
    assert "6.9%" in text
    assert "rovisional" not in text


def test_a_short_record_is_provisional_and_gets_neither():
    text = report_on([150] * 13 * DAY)
    assert "Provisional daily profile" in text
    assert not re.search(r"6\.9%|meets? the(ir)? target|% (not )?met", text)


@pytest.mark.parametrize(
    ("targets", "said"),
    [
        ("pregnancy", "in range (63–140 mg/dL) 0% of the time, which is short of"),
        ("older", "meets the target of over 50%"),
        ("none", "No targets are applied"),
    ],
)
def test_the_report_says_which_targets_it_applies(targets, said):
    assert said in report_on([150] * 14 * DAY, targets)


def test_it_speaks_the_persons_unit():
    text = report_on([144.1] * 3 * DAY, unit="mmol/L")
    assert "8.0 mmol/L" in text
    assert "mg/dL" not in text


def test_the_last_90_days_are_compared_with_those_before():
    text = report_on([220] * 30 * DAY + [120] * 90 * DAY)
    assert "1 Apr 2026 to 29 Jun 2026 · 90 days" in text
    assert "rose from 0% (2 Mar 2026 to 31 Mar 2026) to 100% (1 Apr 2026 to 29 Jun 2026)" in text


def test_a_move_that_the_days_themselves_could_make_is_no_finding():
    good, bad = [120] * DAY, [220] * DAY
    text = report_on((good + bad) * 7 + (good + bad + good) * 4 + good + bad)
    assert "which could be chance" in text
    assert "Time in range rose" not in text


def test_a_day_left_out_no_longer_counts():
    text = report_on(
        [120] * DAY + [300] * DAY + [120] * DAY, "standard", None, None, ["2026-03-03"]
    )
    assert "readings left out on 3 Mar 2026" in text
    assert "(70–180 mg/dL) 100% of the time" in text


def test_a_single_reading_still_gets_a_report():
    assert "What more data would show" in report_on([120])


def test_a_cohort_gets_an_overview_and_a_page_each_whatever_the_names(tmp_path):
    names = ["../<script>", "A", "a"]
    people = [rows("glucose", [100] * 9, person=name) for name in names]
    overview = gc.write_report(
        record_of(*people, rows("bolus", [1], person="z")), tmp_path / "r.html"
    ).read_text()
    links = [tmp_path / unquote(link) for link in re.findall(r'<a href="([^"]+)"', overview)]
    assert sorted(links) == sorted((tmp_path / "r-people").iterdir())
    assert len({link.name.lower() for link in links}) == 3
    assert "<script>" not in overview + links[0].read_text()
    assert "No report for z" in overview


def test_the_cohort_puts_the_most_urgent_first_and_links_those_without_a_sensor(tmp_path):
    traces = {"calm": [120] * DAY, "low": [48] * 8 + [120] * 88}
    sensors = [rows("glucose", day * 14, step=15, person=name) for name, day in traces.items()]
    record = record_of(*sensors, rows("fingerstick", [100], person="by meter"))
    overview = gc.write_report(record, tmp_path / "r.html").read_text()
    assert re.findall(r'html">([^<]+)</a>', overview) == ["low", "calm", "by meter"]
    assert "Below 54 mg/dL for 8.3% of the time" in overview
    assert "No one cause of the lows stands out" in overview


def test_a_diary_of_fingersticks_gets_a_report_of_checks_and_not_of_time():
    checks = rows("fingerstick", [110, 130, 260] * 6 + [48], step=480, at=7 * 60)
    text = words(person_page(Subject.of(record_of(checks))))
    assert "Of 19 checks, 12 were in range (70–180 mg/dL) and 6 over 250" in text
    assert "The lowest was 48 mg/dL, on 8 Mar 2026 at 07:00" in text
    assert "6 of 19 checks were over 180 mg/dL" in text
    assert "Evening checks are the highest" in text
    assert "of the time" not in text


def test_a_short_record_that_is_often_very_high_says_so():
    text = report_on(([300] * 20 + [150] * 76) * 13)
    assert "over 250 mg/dL 21% of the time (target: under 5%)" in text
    assert "Highs gather from 00:00 to 05:00" in text


def test_a_low_that_runs_past_midnight_is_a_night_low():
    assert "1 low under 70 mg/dL, at night" in report_on([120] * 94 + [60] * 6 + [120] * 8)


def test_a_chosen_number_of_days_is_set_beside_the_whole_span():
    text = report_on([120] * 20 * DAY, "standard", None, None, (), (), 7)
    assert "15 Mar 2026 to 21 Mar 2026 · 7 days" in text
    assert "the files run from 2 Mar 2026 to 21 Mar 2026" in text


def test_ketones_after_the_last_day_of_the_sensor_still_lead():
    record = record_of(rows("glucose", [200] * DAY, step=15), rows("ketones", [4.1], at=26 * 60))
    assert "emergency care now" in words(person_page(Subject.of(record)))[:200]


def test_a_watch_that_outlasts_the_sensor_does_not_make_the_readings_stale():
    steps = rows("steps", [9000] * 9, step=1440)
    subject = Subject.of(record_of(rows("glucose", [120] * DAY, step=15), steps))
    assert subject.latest.table.equals(subject.history.table)


def test_without_readings_nothing_is_written(tmp_path):
    with pytest.raises(gc.InputError, match="no glucose readings"):
        gc.write_report(record_of(rows("bolus", [4])), tmp_path / "report.html")
    assert list(tmp_path.iterdir()) == []


def test_a_share_is_never_rounded_to_nothing_or_everything():
    assert [percent(x) for x in (0, 0.01, 3.96, 42.4, 99.7, 99.99)] == [
        "0%",
        "<0.1%",
        "4.0%",
        "42%",
        "99.7%",
        ">99.9%",
    ]


@pytest.mark.parametrize("vendor", ["dexcom", "libre"])
def test_real_exports_get_a_report(shared, vendor):
    for file in (shared / "exports" / vendor).iterdir():
        text = words(person_page(Subject.of(gc.read(file))))
        assert "Glucose was in range" in text, file.name
        assert not re.search(r"Sample|Testerson|\bnan\b|None", text), file.name


@pytest.mark.parametrize(
    ("share", "bound", "shown"),
    [(3.96, 4, "3.96%"), (70.2, 70, "70.2%"), (69.996, 70, "69.996%"), (4, 4, "4.0%")],
)
def test_a_share_is_never_rounded_onto_its_target(share, bound, shown):
    assert percent(share, bound) == shown


def test_a_share_exactly_on_its_target_does_not_meet_it():
    text = report_on([150] * 966 + [200] * 414)
    assert "70% of the time, which is short of" in text


def test_good_time_in_range_does_not_hide_too_much_time_low():
    values = [60] * 8 + [120] * 88
    assert "under 70 mg/dL 8.3% of the time, which misses the target" in report_on(values * 14)
    assert "under 70 mg/dL 8.3% of the time. There is too little data" in report_on(values)


def test_a_failing_section_is_named_and_the_others_stay(monkeypatch):
    monkeypatch.setitem(SECTIONS, "illness", lambda subject: 1 / 0)
    with pytest.warns(RuntimeWarning, match="illness section failed: ZeroDivisionError"):
        text = report_on([120] * DAY)
    assert "left out part of this report (illness)" in text
    assert "Day by day" in text


def test_one_day_says_its_hours_and_every_date_its_year():
    text = report_on([120] * 4 + [60] * 4 + [120] * 4)
    assert "2 Mar 2026 · 00:00 to 02:45" in text
    assert "Mon 2 Mar 2026, 01:00" in text


def test_one_day_to_leave_out_needs_no_list():
    assert "left out on 3 Mar" in report_on([120] * 3 * DAY, "none", None, None, "2026-03-03")


@pytest.mark.parametrize(
    ("start", "end", "said"),
    [("2027-01-01", None, "the last on 2026-03-03"), ("2026-03-03", "2026-03-02", "after")],
)
def test_a_period_without_readings_says_why(start, end, said):
    with pytest.raises(gc.InputError, match=said):
        report_on([120] * 2 * DAY, "standard", start, end)
