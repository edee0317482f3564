"""Gather the report's facts from one snapshot, and fill in its template."""

import os
import time
from base64 import b64encode
from collections import Counter
from hashlib import sha256
from importlib import resources
from itertools import chain
from pathlib import Path

import numpy as np
from jinja2 import Environment
from markupsafe import Markup

from sitevec.features.base.errors import InputError, SitevecError
from sitevec.features.base.urls import host_of
from sitevec.features.changes.records import RunChanges
from sitevec.features.noise.view import jinja_environment
from sitevec.features.report import history
from sitevec.features.report.legend import LabelIndex, palette
from sitevec.features.report.lists import SETS_SHOWN, Lists
from sitevec.features.report.page_map import NAMED_SITES, TABLE_BYTES, make_page_map
from sitevec.features.report.script_data import size_of, to_json
from sitevec.features.report.seed_table import latest_seeds, make_seed_table
from sitevec.features.selection.duplicates import THRESHOLD, find_duplicates
from sitevec.features.store.database import Database
from sitevec.features.store.snapshot import Snapshot, read_snapshot
from sitevec.features.store.status import run_statuses

_PACKAGE = "sitevec.features.report"
_SCRIPTS = ("map.js", "table.js", "rows.js")
_RUNS_SHOWN = 30


def write_report(db: Database, file: str | os.PathLike[str]) -> int:
    """Make or replace the report, and return how many pages it is about."""
    # Requiring the suffix keeps a mistyped argument from overwriting a store.
    if Path(file).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the report's name must end in .html, not {os.fspath(file)!r}")
    path = Path(os.path.realpath(Path(file).expanduser()))
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with read_snapshot(db, empty=True) as snapshot:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.touch()  # an unwritable folder fails before the long work
            try:
                draft.write_text(render(snapshot), "utf-8", errors="replace")
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
            return len(snapshot.pages)
    except OSError as error:
        raise SitevecError(f"cannot write the report {file}: {error.strerror}") from None


def render(snapshot: Snapshot) -> str:
    db = snapshot.db
    style, script = _read("report.css"), "".join(map(_read, _SCRIPTS))
    template, runs = _environment().get_template("report.jinja"), run_statuses(db)
    seed_run, seeds = latest_seeds(db)
    of_seeds = (seed["labels"] for seed in seeds)
    labels = LabelIndex(chain(of_seeds, (origin.labels for origin in snapshot.origins)))
    page_map, shown_runs = make_page_map(snapshot, labels), runs[::-1][:_RUNS_SHOWN]
    duplicates = find_duplicates(snapshot) if snapshot.pages else []
    spare_bytes = max(TABLE_BYTES - size_of(page_map.table), 0)
    colours = max([len(page_map.sites[:NAMED_SITES]), *map(len, labels.choices.values())])
    return template.render(
        style=Markup(style),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        store=db.name,
        noise=snapshot.recipe.noise,
        pages=snapshot.pages,
        hosts=Counter(host_of(page.url) for page in snapshot.pages).most_common(),
        page_map=page_map,
        named_sites=NAMED_SITES,
        colours=palette(colours),
        headings=list(labels.choices),
        labels=to_json(labels.for_script()),
        seeds=make_seed_table(seeds, labels),
        seed_run=seed_run,
        runs=shown_runs,
        run_count=len(runs),
        lists=Lists(db, shown_runs, page_map, duplicates, spare_bytes),
        site_changes=RunChanges(db, runs[-1].run.id).of_sites(),
        failed=history.causes([run.failed for run in runs]),
        skipped=history.causes([run.skipped for run in runs]),
        terms=_terms_by_group(snapshot),
        growth=history.vocabulary_growth(db) if snapshot.pages else None,
        stripping=history.stripping(db),
        harvest=history.harvest(db),
        duplicates=duplicates,
        sets_shown=SETS_SHOWN,
        threshold=THRESHOLD,
    )


def _read(name: str) -> str:
    return resources.files(_PACKAGE).joinpath(name).read_text("utf-8")


def _terms_by_group(snapshot: Snapshot) -> Counter[str]:
    """Counted in what is already loaded, since the database would sort the whole vocabulary."""
    places = snapshot.term_groups
    counts = np.bincount(places[places >= 0]).tolist()
    return +Counter(dict(zip(snapshot.groups, counts, strict=False)))


def _environment() -> Environment:
    environment = jinja_environment(_PACKAGE)
    environment.filters |= {
        "number": "{:,}".format,
        "percent": "{:.0%}".format,
        "brief": _brief,
        "duration": _duration,
        "time": lambda seconds: time.strftime("%Y-%m-%d %H:%M", time.gmtime(seconds)),
    }
    return environment


def _brief(number: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= size:
            return f"{number / size:g}{suffix}"
    return f"{number:g}"


def _duration(seconds: float) -> str:
    for size, unit in ((86_400, "d"), (3600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 1 else "< 1 s"
