import argparse

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from sitevec.crawler.cli.command import StoreCommand
from sitevec.crawler.config.extraction import recipe_from
from sitevec.crawler.config.settings import check_settings
from sitevec.crawler.output.terminal import counted, say
from sitevec.crawler.schedules.schedule_table import schedules
from sitevec.features.base import checks
from sitevec.features.extraction.recipe import Recipe
from sitevec.features.store.pages import version_count
from sitevec.features.store.postings import update_index
from sitevec.features.store.runs import stored_recipe, take_run_lock
from sitevec.features.upgrades.opening import open_database
from sitevec.features.upgrades.reextraction import check_reextractable, reextract

_SETTINGS = {
    "noise": "SITEVEC_NOISE",
    "threshold": "SITEVEC_DENSITY_THRESHOLD",
    "stop_words": "SITEVEC_STOP_WORDS",
    "stem": "SITEVEC_STEM",
    "digits": "SITEVEC_DIGITS",
    "groups": "ITEM_PIPELINES",
    "custom_groups": "SITEVEC_GROUPS",
}


class Command(StoreCommand):
    """Rebuild the vectors from the stored HTML, under the settings given with -s.

    Those that are not given stay as the store has them. It uses no network and keeps term ids. If
    it is interrupted, the store keeps its old vectors, and the same command goes on from there.
    """

    extracts = True

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        meaning = "how many processes extract (default: one a core, up to 8)"
        parser.add_argument("--workers", type=int, metavar="N", help=meaning)

    def execute(self, opts: argparse.Namespace) -> None:
        from tqdm import tqdm

        assert self.settings is not None
        check_settings(self.settings)
        asked = recipe_from(self.settings)
        workers = None if opts.workers is None else checks.positive("--workers", opts.workers)
        with open_database(opts.store, write=True) as db:
            take_run_lock(db)
            recipe = _amended(stored_recipe(db) or asked, asked, self.settings)
            check_reextractable(db, recipe)
            recipe.check()
            with tqdm(total=version_count(db), unit=" pages", leave=False, disable=None) as bar:
                rebuilt = reextract(db, recipe, bar.update, workers)
            update_index(db)
            scheduled = sorted(schedule.name for schedule in schedules(db))
        say(f"Rebuilt {counted(rebuilt, 'vector')} in {db.name}. Crawl it with the same settings.")
        if scheduled:
            say(f"Its schedules must have them too, or be added again: {', '.join(scheduled)}.")


def _amended(stored: Recipe, asked: Recipe, settings: BaseSettings) -> Recipe:
    """The store's recipe, with what -s gives and what a settings module has changed."""
    old, new, default = (
        recipe.to_dict() | {"threshold": recipe.threshold} for recipe in (stored, asked, Recipe())
    )
    for name, setting in _SETTINGS.items():
        is_given = (settings.getpriority(setting) or 0) >= SETTINGS_PRIORITIES["cmdline"]
        if not is_given and new[name] == default[name]:
            new[name] = old[name]
    return Recipe.from_dict(new)
