"""Generate the demo's table: an invented clinic's patients. Any likeness to a real person is chance."""

from datetime import date

import numpy as np
import polars as pl

_WOMEN = "Anna Maria Sofia Emma Leila Hannah Priya Chloé Mei Amara Ingrid Lucía Olga Fatima Grace Noor Yuki".split()
_MEN = "Daniel Omar Lukas James Mateo Arjun Wei Tomás Kwame Henrik Ivan Samuel Yusuf Marco Felix Kenji Amir".split()
_SURNAMES = (
    "Okafor Schmidt Nguyen García Patel Novak Larsen Rossi Khan Miller Dubois Kowalski Tanaka Silva Haddad Brown "
    "Petrov Jansen Murphy Chen Yilmaz Mensah Costa Berg Cohen Walker Moreno Fischer Singh Evans"
).split()
_SCHOOLING = {"Primary": 0.1, "Secondary": 0.37, "Vocational": 0.25, "Bachelor": 0.19, "Master": 0.09}
_TODAY = date(2025, 1, 1)


def generated_patients(count: int = 3000, seed: int = 0) -> pl.DataFrame:
    """Measurements follow age and sex, and the outcome follows the measurements, so a model has something to learn."""
    rng = np.random.default_rng(seed)
    female = rng.random(count) < 0.52
    age = 18 + 74 * rng.beta(2.0, 2.4, count)
    height = rng.normal(np.where(female, 165, 178) - 0.08 * (age - 45), 6.5)
    bmi = rng.lognormal(np.log(23.5 + 0.06 * age), 0.15)
    smoker = rng.random(count) < 0.3 - 0.002 * age
    pressure = rng.normal(84 + 0.45 * age + 0.75 * bmi + 4 * smoker, 11)
    glucose = rng.lognormal(np.log(3.5 + 0.012 * age + 0.05 * bmi), 0.13)
    odds = -1.9 + 0.03 * (age - 50) + 0.11 * (bmi - 27) + 1.2 * (glucose - 5.5) + 0.6 * smoker
    postcodes = [f"{town}{rng.integers(100):02}" for town in ("021", "024", "410", "411", "606") for _ in range(9)]

    def with_gaps(values: np.ndarray | pl.Series, share: float) -> pl.Series:
        return pl.Series(values).scatter(np.flatnonzero(rng.random(count) < share), None)

    first = pl.Series(np.where(female, rng.choice(_WOMEN, count), rng.choice(_MEN, count)))
    last = pl.Series(rng.choice(_SURNAMES, count))
    mailbox = (first + "." + last).str.normalize("NFKD").str.to_lowercase().str.replace_all("[^a-z.]", "")
    numbers = pl.Series(rng.permutation(count) + 1).cast(pl.String)
    return pl.DataFrame(
        {
            "patient_id": "P" + pl.Series(rng.choice(9_000_000, count, replace=False) + 1_000_000).cast(pl.String),
            "name": first + " " + last,
            "email": with_gaps(mailbox + numbers + "@example.org", 0.06),
            "postcode": with_gaps(rng.choice(postcodes, count, p=rng.dirichlet([2.0] * len(postcodes))), 0.01),
            "birth_date": np.datetime64(_TODAY) - (age * 365.25).astype("timedelta64[D]"),
            "sex": np.where(female, "female", "male"),
            "education": with_gaps(rng.choice(list(_SCHOOLING), count, p=list(_SCHOOLING.values())), 0.04),
            "height_cm": with_gaps(height.round().astype(int), 0.02),
            "weight_kg": with_gaps((bmi * (height / 100) ** 2).round(1), 0.03),
            "systolic_bp": with_gaps(pressure.round().astype(int), 0.05),
            "glucose_mmol": with_gaps(glucose.round(1), 0.08),
            "smoker": np.where(smoker, "yes", "no"),
            "diabetes": np.where(rng.random(count) < 1 / (1 + np.exp(-odds)), "yes", "no"),
        }
    )
