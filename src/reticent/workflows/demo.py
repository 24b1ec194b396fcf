"""The verb `demo`: the main job, on a generated table."""

from reticent.core import progress
from reticent.core.errors import InputError
from reticent.core.files import PathLike, Pending, as_path, check_targets, commit
from reticent.outcome.delivery import report_page
from reticent.outcome.result import Result, findings_in
from reticent.people.anonymize import anonymize
from reticent.people.risk import risk
from reticent.workflows.sample import generated_patients

_QUASI = ["postcode", "birth_date", "sex", "education"]
_GENERATED = "The table is generated: none of its people are real."


def demo(
    output: PathLike = "reticent-demo",
    *,
    seed: int | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    quiet: bool = False,
) -> Result:
    """Generate a table of invented patients, show who is exposed in it, and anonymize it.

    Args:
        output: The folder for the table, its release and both reports. It is created if need be.
        seed: Makes the grouping and the shuffle repeatable. The generated table is always the same.
        jobs: The threads for the search. The default is one a core.
        overwrite: Whether the files of an earlier demo may be replaced. Its key is used again.
        quiet: Don't announce the first compile on standard error.
    """
    folder = as_path("-o", output)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Can't make the folder {folder}: {error.strerror}.") from None
    names = ("generated-patients.csv", "risk.html", "release.csv", "report.html")
    table, risk_report, release, report = paths = [folder / name for name in names]
    check_targets({f"The demo's {path.name} at": path for path in paths}, [], overwrite)
    commit([Pending(table, generated_patients().write_csv().encode())], overwrite)

    with progress.quiet_if(quiet):
        exposed = findings_in(risk(table, quasi=_QUASI))
        result = anonymize(
            table,
            quasi=_QUASI,
            k=5,
            drop=["name", "email"],
            pseudonymize="patient_id",
            key=folder / "tokens.key",
            coarsen={"birth_date": "year"},
            output=release,
            seed=seed,
            jobs=jobs,
            overwrite=overwrite,
        )
        protected = findings_in(result)
        protected.verb = "demo"
        protected.details.insert(0, f"In the original, {exposed.verdict}")
        for findings in (exposed, protected):
            findings.details.append(_GENERATED)
        protected.written = [str(table), str(risk_report), *protected.written, str(report)]
        progress.current().step("Drawing the reports")
        pages = [
            Pending(path, report_page(found).encode()) for path, found in ((risk_report, exposed), (report, protected))
        ]
        commit(pages, overwrite)
    return result
