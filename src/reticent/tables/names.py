"""What a column's name says about it."""

import itertools
import re
import unicodedata
from functools import lru_cache


def key(name: str) -> str:
    """The form in which two spellings of one name are equal."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@lru_cache(maxsize=4096)
def words(name: str) -> frozenset[str]:
    """The name's words in lower case without accents, and each two neighbours run together."""
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    parts = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", plain).casefold())
    return frozenset([*parts, *map("".join, itertools.pairwise(parts)), "".join(parts)])


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


POSTCODE = vocabulary(
    "zip zipcode zipcodes zcta postcode postcodes postalcode postal plz postleitzahl codepostal codigopostal cep "
    "pcode outcode postnummer postnr pincode eircode"
)
CODE = vocabulary("code icd naics nace isco sic soc fips nuts atc cpt drg diagnosis dx")
DATE = vocabulary(
    "date dt hired admitted discharged dob birth birthdate birthday born datum geburtsdatum fecha naissance nacimiento"
)
SENSITIVE = vocabulary(
    "diagnosis diagnose disease illness condition icd treatment medication drug hiv cancer diabetes pregnant "
    "disability mental outcome died death income salary wage wages earnings debt gain loss religion religious "
    "orientation vote party union offence offense conviction"
)
