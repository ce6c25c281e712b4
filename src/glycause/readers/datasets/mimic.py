"""MIMIC-IV's tables (Johnson et al. 2023), with a person for each stay in intensive care.

`icustays` and `inputevents` are needed, and `chartevents` or `labevents` for glucose. Large
tables are scanned and filtered, not loaded whole.

Glucose results that stand in both tables are merged. Ketoacidosis, hyperosmolar states, pregnancy
and the type of diabetes come from the admission's diagnoses.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from glycause.errors import InputError
from glycause.readers.cells import key_of
from glycause.readers.contract import Options, Part
from glycause.readers.limits import MB
from glycause.readers.source import Source
from glycause.readers.tables import read_table
from glycause.record import MG_DL

FORMAT = "MIMIC-IV"

CHARTED_GLUCOSE = (225664, 220621, 226537)  # finger stick, serum, whole blood
LABORATORY_GLUCOSE = (50931, 50809)  # chemistry, blood gas
ADMISSION_WEIGHT, CALORIES, PARENTERAL_DEXTROSE = 226512, 226060, 225947
INSULINS = {
    **dict.fromkeys((223258, 223262, 229299), "bolus"),  # regular, lispro, aspart
    **dict.fromkeys((223259, 223260), "long_acting"),  # NPH, glargine
    **dict.fromkeys((223257, 223261), "premixed"),  # 70/30, 75/25
}
GRAMS_A_MILLILITRE = {
    **dict.fromkeys((220949, 225823, 225825, 225827, 225941), 0.05),
    220950: 0.1,
    228140: 0.2,
    228141: 0.3,
    228142: 0.4,
    220952: 0.5,
}
PARENTERAL_GRAMS = {225916: 0.15, 225917: 0.15, 225920: 0.07}
"""Assumed g/mL of parenteral nutrition, for orders that do not list their dextrose."""
ENTERAL_GRAMS, ENTERAL_CALORIES = 0.45 / 4, 1.2
"""The tables give no carbohydrate for a tube feed. We assume 45% of its calories, and so many
kcal/mL where those are missing too."""
LEAD_IN = 6
"""Hours before admission to intensive care whose readings count towards the stay."""
SHORTEST_PUSH = 5
"""Minutes over which dextrose that is charted as given at once is spread."""
SMALL = 2 * MB

_OPENS = pl.col("intime") - pl.duration(hours=LEAD_IN)
_WHOLE, _NUMBER, _TEXT, _TIME = pl.Int64(), pl.Float64(), pl.String(), pl.Datetime("us")
_ORDER: dict[str, pl.DataType] = {
    "stay_id": _WHOLE,
    "orderid": _WHOLE,
    "itemid": _WHOLE,
    "amount": _NUMBER,
}
_READING = {"itemid": _WHOLE, "charttime": _TIME, "valuenum": _NUMBER}
TABLES: dict[str, dict[str, pl.DataType]] = {
    "icustays": {
        **dict.fromkeys(("subject_id", "hadm_id", "stay_id"), _WHOLE),
        **dict.fromkeys(("intime", "outtime"), _TIME),
        "los": _NUMBER,
    },
    "inputevents": {
        **_ORDER,
        **dict.fromkeys(("starttime", "endtime"), _TIME),
        **dict.fromkeys(("amountuom", "ordercategoryname"), _TEXT),
        "patientweight": _NUMBER,
    },
    "ingredientevents": {**_ORDER, "starttime": _TIME},
    "chartevents": {"stay_id": _WHOLE, **_READING},
    "labevents": {"subject_id": _WHOLE, **_READING},
    "patients": {
        **dict.fromkeys(("subject_id", "anchor_age", "anchor_year"), _WHOLE),
        "gender": _TEXT,
    },
    "diagnoses_icd": {"hadm_id": _WHOLE, "icd_code": _TEXT, "icd_version": _WHOLE},
}

# Patterns for the ICD version, a colon and the code.
_DIABETES = r"^(9:(249|250)|10:E(08|09|10|11|13))"
_TYPE_1, _TYPE_2 = r"^(9:250\d[13]|10:E10)", r"^(9:250\d[02]|10:E11)"
# ICD-9 files ketoacidosis with coma under "other coma", 250.3.
_CRISIS = r"^(9:(249|250)[123]|10:E(08|09|10|11|13)[01])"
_PREGNANCY = r"^(9:(6[3-7]\d|V2[23])|10:(O|Z3[34A]))"


def recognise(source: Source) -> bool:
    """Any table of MIMIC-IV, so that those which are not needed are not taken for a diary."""
    return any(
        row.has("subjectid", "hadmid|stayid|anchorage") or row.has("itemid", "label", "category")
        for sheet in source.headers
        for row in sheet
    )


def parse_set(sources: Sequence[Source], options: Options) -> Iterator[Part]:
    files: dict[str | None, list[Source]] = defaultdict(list)
    for source in sources:
        files[_name_of(source)].append(source)
    for needed in (["icustays"], ["inputevents"], ["chartevents", "labevents"]):
        if not any(name in files for name in needed):
            raise InputError(
                f"{sources[0].path}: MIMIC-IV's tables are read together, and there is no "
                f"{' or '.join(needed)} with its usual columns. Name their folder."
            )

    passed_over: dict[str, int] = {}

    def table(name: str, keep: pl.Expr | bool = True) -> pl.DataFrame:
        found = (_table(each, TABLES[name], options) for each in files[name])
        with _blaming(files[name]):
            whole = pl.concat([pl.LazyFrame(schema=TABLES[name]), *found])
            kept, count = pl.collect_all(
                [whole.filter(keep), whole.select(pl.len())], engine="streaming"
            )
        passed_over[name] = count.item() - kept.height
        return kept

    def items(*numbers: int) -> pl.Expr:
        return pl.col("itemid").is_in(numbers)

    stays = table("icustays").drop_nulls(["stay_id", "intime"]).unique("stay_id")
    used = (*INSULINS, *GRAMS_A_MILLILITRE, *PARENTERAL_GRAMS, PARENTERAL_DEXTROSE)
    inputs = table("inputevents", items(*used) | _is_in_category("Enteral Nutrition")).unique(
        maintain_order=True
    )
    calories = table("ingredientevents", items(CALORIES)).unique()
    charted = table("chartevents", items(*CHARTED_GLUCOSE, ADMISSION_WEIGHT))
    laboratory = _with_stay(table("labevents", items(*LABORATORY_GLUCOSE)), stays)
    rows = {
        "inputevents": [*_insulin(inputs.filter(items(*INSULINS))), _dextrose(inputs, calories)],
        "chartevents": [_glucose(charted.filter(items(*CHARTED_GLUCOSE)), stays)],
        "labevents": [_glucose(laboratory, stays)],
    }
    weights = pl.concat(
        [
            charted.filter(items(ADMISSION_WEIGHT)).select("stay_id", weight_kg="valuenum"),
            inputs.select("stay_id", weight_kg="patientweight"),
        ]
    )
    named = pl.col("stay_id").cast(pl.String).alias("person"), pl.exclude("stay_id")
    people = _people(stays, table("patients"), weights, table("diagnoses_icd")).select(named)
    for name, frames in rows.items():
        if files[name]:
            whole = pl.concat(frames, how="diagonal_relaxed").drop_nulls("stay_id").select(named)
            unread = {f"other items of {name}": passed_over[name]} if passed_over[name] else {}
            source = files[name][0]
            yield Part(source, FORMAT, whole, MG_DL, people=people, as_written=True, unread=unread)


def _name_of(source: Source) -> str | None:
    """The first of `TABLES` whose columns a file has. Procedures have those of diagnoses too."""
    rows = [row for sheet in source.headers for row in sheet if not row.has("chartdate")]
    return next(
        (name for name in TABLES for row in rows if row.has(*map(key_of, TABLES[name]))), None
    )


def _table(source: Source, columns: Mapping[str, pl.DataType], options: Options) -> pl.LazyFrame:
    """A small table may have been through a spreadsheet. A large one must be as published."""
    path, times = Path(source.path), [name for name in columns if columns[name] == _TIME]
    if source.frame is not None or (path.is_file() and path.stat().st_size <= SMALL):
        table = read_table(
            path if source.frame is None else source.frame,
            list(columns),
            text=[name for name in columns if columns[name] == _TEXT],
            numeric=[name for name in columns if columns[name].is_numeric()],
            dates=times,
            date_order=options.date_order,
        ).lazy()
    else:
        with source.blamed():
            given = path if path.is_file() else source.data()
        table = (
            pl.scan_parquet(given, glob=False)
            if source.is_typed
            else pl.scan_csv(given, infer_schema=False, glob=False).with_columns(
                pl.col(times).str.to_datetime("%Y-%m-%d %H:%M:%S")
            )
        )
    # By way of text, so that an item written as 223.258 is an error and not item 223.
    codes = pl.col(name for name in columns if columns[name] == _WHOLE)
    table = table.with_columns(codes.cast(pl.String).str.strip_suffix(".0"))
    return table.select(pl.col(name).cast(kind) for name, kind in columns.items())


@contextmanager
def _blaming(sources: Sequence[Source]) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(
            f"{sources[0].path}: cannot be read ({str(error).splitlines()[0]}). "
            "Use the table as MIMIC-IV publishes it."
        ) from error


def _is_in_category(name: str) -> pl.Expr:
    return pl.col("ordercategoryname").str.ends_with(f"-{name}").fill_null(False)


def _with_stay(results: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    """Laboratory results name no stay, so each gets its patient's latest."""
    openings = stays.select("subject_id", "stay_id", charttime=_OPENS).sort("charttime")
    ordered = results.drop_nulls("charttime").sort("charttime")
    return ordered.join_asof(openings, on="charttime", by="subject_id", check_sortedness=False)


def _glucose(readings: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    is_outside = (pl.col("charttime") < _OPENS) | (pl.col("charttime") > pl.col("outtime"))
    return readings.join(stays, on="stay_id", maintain_order="left").select(
        "stay_id",
        time="charttime",
        signal=pl.lit("fingerstick"),
        value="valuenum",
        reason=pl.when(is_outside).then(pl.lit("outside the stay in intensive care")),
    )


def _insulin(orders: pl.DataFrame) -> list[pl.DataFrame]:
    """One item can be a drip, a push, an injection or an additive: its category says which."""
    drips, doses = orders.filter(_is_in_category("Drips")), orders.remove(_is_in_category("Drips"))
    signal = (
        pl.when(_is_in_category("Med Bolus"))
        .then(pl.lit("iv_bolus"))
        .otherwise(pl.col("itemid").replace_strict(INSULINS, return_dtype=pl.String))
    )
    is_dose = _is_in_category("Med Bolus") | _is_in_category("Insulin (Non IV)")
    return [
        _rates(drips, "insulin_infusion", shortest=1),
        doses.select(
            "stay_id",
            time="starttime",
            signal=signal,
            value="amount",
            reason=pl.when(~is_dose).then(pl.lit("insulin in a bag, or by an unknown route")),
        ),
    ]


def _dextrose(inputs: pl.DataFrame, calories: pl.DataFrame) -> pl.DataFrame:
    """Glucose from fluids, the carriers of drugs, and parenteral and tube feeding."""
    item, amount = pl.col("itemid"), pl.col("amount")
    energy = calories.group_by("orderid").agg(calories=amount.sum())
    lists_dextrose = (item == PARENTERAL_DEXTROSE).any().over("orderid")
    grams = (
        pl.when(item == PARENTERAL_DEXTROSE)
        .then(amount)
        .when(pl.col("amountuom").str.to_lowercase() != "ml")
        .then(None)
        .when(item.is_in(list(GRAMS_A_MILLILITRE)))
        .then(amount * item.replace_strict(GRAMS_A_MILLILITRE, default=None))
        .when(_is_in_category("Enteral Nutrition"))
        .then(ENTERAL_GRAMS * pl.col("calories").fill_null(ENTERAL_CALORIES * amount))
        .when(~lists_dextrose)
        .then(amount * item.replace_strict(PARENTERAL_GRAMS, default=None))
    )
    orders = inputs.join(energy, on="orderid", how="left").with_columns(amount=grams)
    return _rates(orders, "dextrose", shortest=SHORTEST_PUSH)


def _rates(orders: pl.DataFrame, signal: str, shortest: int) -> pl.DataFrame:
    """The sum of orders that may overlap, as a row for each change, down to the last stop."""
    start, time = pl.col("starttime"), pl.col("time")
    orders = orders.drop_nulls(["starttime", "endtime", "amount"]).with_columns(
        endtime=pl.max_horizontal("endtime", start + pl.duration(minutes=shortest))
    )
    rate = pl.col("amount") * 3600 / (pl.col("endtime") - start).dt.total_seconds()
    changes = pl.concat(
        orders.select("stay_id", time=column, change=sign * rate)
        for column, sign in (("starttime", 1), ("endtime", -1))
    )
    totals = changes.group_by("stay_id", "time").agg(pl.sum("change")).sort("stay_id", "time")
    return totals.select(
        "stay_id",
        "time",
        signal=pl.lit(signal),
        value=pl.col("change").cum_sum().over("stay_id").round(3) + 0.0,
        minutes=(time.shift(-1).over("stay_id") - time).dt.total_seconds() / 60,
    )


def _people(
    stays: pl.DataFrame, patients: pl.DataFrame, weights: pl.DataFrame, diagnoses: pl.DataFrame
) -> pl.DataFrame:
    """Diagnoses have no time, so they hold for every stay of their hospital admission."""

    def has(pattern: str) -> pl.Expr:
        return pl.format("{}:{}", "icd_version", "icd_code").str.contains(pattern).any()

    conditions = diagnoses.group_by("hadm_id").agg(
        diabetes=pl.when(has(_TYPE_1))
        .then(pl.lit("type1"))
        .when(has(_TYPE_2))
        .then(pl.lit("type2"))
        .when(~has(_DIABETES))
        .then(pl.lit("none")),
        ketoacidosis_or_hyperosmolar=has(_CRISIS),
        pregnant=has(_PREGNANCY),
    )
    weight = weights.filter(pl.col("weight_kg").is_between(20, 400)).unique("stay_id", keep="first")
    return (
        stays.join(patients, on="subject_id", how="left")
        .join(weight, on="stay_id", how="left")
        .join(conditions, on="hadm_id", how="left")
        .select(
            "stay_id",
            "weight_kg",
            pl.col(conditions.columns[1:]),
            age=pl.col("anchor_age") + pl.col("intime").dt.year() - pl.col("anchor_year"),
            sex="gender",
        )
    )
