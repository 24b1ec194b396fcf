"""Spot the columns that could name a person, by their names and by what they hold."""

import re
from dataclasses import dataclass
from enum import StrEnum

import polars as pl

from reticent.tables import names
from reticent.tables.column import Column
from reticent.tables.interpret import is_day_count, looks_like_postcodes
from reticent.tables.names import vocabulary
from reticent.tables.options import Kind


class Sign(StrEnum):
    NAME = "names"
    EMAIL = "e-mail addresses"
    PHONE = "phone numbers"
    ADDRESS = "addresses"
    ID = "ids"
    TEXT = "free text"
    DATE = "dates"
    POSTCODE = "postcodes"
    PLACE = "map coordinates"


DIRECT = (Sign.NAME, Sign.EMAIL, Sign.PHONE, Sign.ADDRESS, Sign.ID, Sign.TEXT)  # the signs that need no other column


@dataclass(frozen=True)
class Suspicion:
    sign: Sign
    by_name: bool = False

    @property
    def reason(self) -> str:
        return f"its name suggests {self.sign}" if self.by_name else f"its cells look like {self.sign}"


_BY_NAME = {
    Sign.EMAIL: vocabulary("email mail emailaddress courriel correo"),
    Sign.PHONE: vocabulary("phone telephone tel mobile cellphone fax telefon telefono handy phonenumber msisdn"),
    Sign.NAME: vocabulary(
        "name names firstname lastname fullname surname forename givenname familyname middlename maidenname fname "
        "lname nickname initials username vorname nachname familienname nom prenom nombre apellido apellidos nome "
        "cognome naam achternaam voornaam createdby updatedby modifiedby 姓名 氏名 名前 이름 фио имя фамилия"
    ),
    Sign.ADDRESS: vocabulary("address addr street strasse adresse anschrift direccion indirizzo"),
    Sign.ID: vocabulary(
        "id ids uid uuid guid pid identifier ssn nino mrn nhs bsn cpf dni passport iban licence license imei vin "
        "login token pseudonym rownames userid visitorid customerid clientid patientid personid memberid subjectid "
        "studentid employeeid empid custid caseid accountid recordid sessionid deviceid orderid hhid respid seqn "
        "socialsecurity kundennummer matrikelnummer personalnummer"
    ),
    Sign.TEXT: vocabulary("note notes comment comments remark remarks freetext narrative bemerkung kommentar"),
    Sign.PLACE: vocabulary("lat latitude lon lng longitude gps geohash easting northing"),
}
_WHO = vocabulary(
    "patient person customer client member user subject participant respondent employee student account household "
    "case record visitor donor holder doctor physician owner card policy badge staff pupil applicant serial ticket "
    "order invoice"
)
_NUMBERED = vocabulary("no nr num number nummer key ref code")
_RUN_TOGETHER = re.compile(
    r"(?:emp|empl|employee|cust|customer|pat|patient|hosp|per|pers|person|acc|acct|mem|member|stud|staff|case|client)"
    r"(?:no|nr|num|number|id|key)"
)
_CLASSIFICATIONS = names.CODE - {"code"}
_THINGS = vocabulary(
    "product item drug country city state region county district category class brand model department dept test "
    "disease diagnosis species file job course plan colour color month day group team type variable"
)
_MEASURES = vocabulary(
    "income salary wage wages pay earnings amount price cost costs charge charges fee revenue sales spend balance "
    "value total sum count weight wgt fnlwgt score population area gain loss debt loan credit rent duration steps "
    "distance rate ratio pct percent per of minutes calls years platelets mileage"
)
_ANYWHERE = {
    Sign.EMAIL: r"[\w.+-]+@[\w-]+\.[\w.-]*\w",
    Sign.ID: r"\b[0-9]{3}-[0-9]{2}-[0-9]{4}\b|\b[A-Z]{2}[0-9]{2}(?: ?[A-Z0-9]{4}){3,7}\b",
    Sign.PHONE: r"(?:^|\s)\+[0-9][0-9 ()/-]{8,}[0-9]$|\(?\b[0-9]{3}\)?[ .-][0-9]{3}[.-][0-9]{4}\b",
}
_MOSTLY = {
    Sign.ID: r"^(?:[0-9]{1,3}\.){3}[0-9]{1,3}$|^[0-9A-Fa-f:-]{16,}$|^https?://|^@\w+$",
    Sign.PHONE: r"^(?:\+|\(|0[1-9]|00[1-9])(?:[ ()/.-]*[0-9]){7,14}$|^[0-9]{3}-[0-9]{4}$",
    Sign.ADDRESS: r"(?i)^[0-9]+\w? .*\b(?:st|street|rd|road|ave|avenue|lane|ln|drive|way|blvd)\b"
    r"|(?:stra(?:ss|ß)e|str\.|weg) [0-9]",
    Sign.DATE: r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4}",
}
_FULL_NAME = r"^\p{Lu}[\p{L}'.-]*,?(?: (?:\p{Lu}[\p{L}'.-]*|van|von|de|der|da|di|bin)){1,3}$"
_WORD = re.compile(r"[^\W\d_]+")
_SAMPLE = 2000


def suspicion(column: Column) -> Suspicion | None:
    """Why the column looks identifying, if it does."""
    known = column.lexicon.drop_nulls("value")
    if not known.height:
        return None
    if column.kind is Kind.DATE:
        return Suspicion(Sign.DATE)
    texts = known["text"].str.strip_chars()
    words = names.words(column.name)
    if looks_like_postcodes(column.name, texts):
        return Suspicion(Sign.POSTCODE, bool(words & names.POSTCODE))
    rows = int(known["rows"].sum())
    if column.kind is Kind.NUMBER:
        sign = _in_numbers(known["value"], texts, rows, words)
    else:
        sign = _in_text(texts, texts.filter(known["rows"] == 1).head(_SAMPLE), rows)
    if sign is Sign.ID and column.kind is Kind.CODE and words & _CLASSIFICATIONS:
        sign = None
    named = _by_name(column, words, texts, rows)
    if named and (sign is None or sign in (Sign.ID, Sign.TEXT)) and named is not sign:
        return Suspicion(named, by_name=True)
    return Suspicion(sign) if sign else None


def is_named_like_an_id(name: str) -> bool:
    return _has_id_word(names.words(name)) or bool(names.words(name) & _WHO)


def _has_id_word(words: frozenset[str]) -> bool:
    return bool(words & _BY_NAME[Sign.ID]) or any(map(_RUN_TOGETHER.fullmatch, words))


def _by_name(column: Column, words: frozenset[str], texts: pl.Series, rows: int) -> Sign | None:
    is_number = column.kind is Kind.NUMBER
    is_flag = len(texts) <= 3 and (
        rows > 4 * len(texts) or texts.str.contains("(?i)^(?:[01yn]|yes|no|true|false)$").all()
    )
    is_short = is_number and not texts.str.contains("[0-9]{6}").any()
    is_whole = not is_number or bool((column.known == column.known.round()).all())
    if _has_id_word(words) and is_whole and (not is_flag or "id" in words):
        return Sign.ID
    if is_flag:
        return None
    if is_number and is_day_count(column.name, column.known):
        return Sign.DATE
    if words & {"dob", "birthdate", "dateofbirth", "birthday", "geburtsdatum", "date"} and not is_short:
        return Sign.DATE
    for sign, known in _BY_NAME.items():
        if words & known and not (sign is Sign.NAME and words & _THINGS):
            if (sign is Sign.PLACE and not is_whole) or (
                sign is Sign.PHONE and texts.str.contains("[0-9]").any() and not is_short
            ):
                return sign
            if not is_number and sign is not Sign.PHONE:
                return sign
    is_numbered = bool(words & _NUMBERED) or (len(words) == 1 and len(texts) > 10)
    return Sign.ID if words & _WHO and is_numbered and is_whole and not words & (_MEASURES | _THINGS) else None


def _in_numbers(values: pl.Series, texts: pl.Series, rows: int, words: frozenset[str]) -> Sign | None:
    if (values != values.round()).any() or (values < 0).any():
        return None
    if _most(texts, r"^\+[0-9]{8,}$"):
        return Sign.PHONE
    low, high, distinct = values.to_numpy().min(), values.to_numpy().max(), values.n_unique()
    if words & _MEASURES or (values % 10 == 0).all():
        return None
    is_dense = high - low < 1.25 * distinct
    numbers_the_rows = distinct == rows >= 10 and (is_dense or (rows >= 50 and values.is_sorted()))
    one_length = distinct >= 5 and len(str(int(low))) == len(str(int(high))) >= 6
    long_and_unique = distinct == rows >= 20 and high >= 10**7
    numbers_the_people = is_dense and (
        distinct >= 400 or (low >= 1000 and distinct >= 30 and not 1800 < low <= high < 2200)
    )
    is_even = numbers_the_people and rows < 200 * distinct
    never_collides = distinct == rows >= 30 and rows**2 > 6 * (high - low)  # a measurement would have, three times
    return Sign.ID if numbers_the_rows or one_length or long_and_unique or is_even or never_collides else None


def _in_text(texts: pl.Series, once: pl.Series, rows: int) -> Sign | None:
    """`once` has the texts that stand in one row only."""
    for sign, pattern in _ANYWHERE.items():
        if texts.str.contains(pattern).any():
            return sign if sign is Sign.ID or _most(texts, pattern) or not _most(texts, r"\w+ \w+ \w+ ") else Sign.TEXT
    sample = texts.gather_every(max(1, len(texts) // _SAMPLE))
    for sign, pattern in _MOSTLY.items():
        if _most(sample, pattern):
            return sign
    if _most(sample, r"^[0-9]{2,3}/[0-9]{2,3}$"):  # blood pressure
        return None
    variety = len(texts) / rows
    familiar = [found for text in sample if (found := names.PERSONAL & set(_WORD.findall(text.casefold())))]
    is_varied = len(frozenset().union(*familiar)) > 1  # brown and light brown are colours
    if (
        len(texts) >= 3
        and is_varied
        and len(familiar) >= max(2, 0.2 * len(sample))
        and not _most(sample, r"(?:\S+ ){4}")
    ):
        return Sign.NAME
    if _most(sample, _FULL_NAME) and len(texts) >= 5 and (variety > 0.5 or (len(texts) >= 50 and variety > 0.05)):
        return Sign.NAME
    if _most(sample, r"(?:\S+\s+){3}\S") and (variety > 0.3 or len(texts) > 100) and len(texts) >= 3:
        return Sign.TEXT
    if (sample.str.len_chars() > 120).any() or _most(once, r"(?:\S+\s+){5}\S"):
        return Sign.TEXT
    if (
        _most(sample, r"^\S*[0-9]{3}\S*$|^[\w-]*(?:[0-9][A-Za-z]|[A-Za-z][0-9])[\w-]{4,}$")
        and not _most(sample, r"^[<>]|^[0-9]+-[0-9]+$|\.[0-9]")
        and (len(texts) >= 20 or (variety > 0.2 and len(texts) >= 4))
    ):
        return Sign.ID
    if _most(sample, r"^[A-Za-z_#-]+[0-9]+$") and len(texts) >= 30:
        return Sign.ID
    if variety > 0.5 and len(texts) >= 20:
        return Sign.TEXT if _most(sample, " ") else Sign.ID
    return None


def _most(texts: pl.Series, pattern: str) -> bool:
    return 2 * int(texts.str.contains(pattern).sum()) > len(texts)
