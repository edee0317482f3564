import argparse

from sitevec.crawler.cli.command import StoreCommand
from sitevec.crawler.config.extraction import recipe_from
from sitevec.crawler.config.settings import check_settings
from sitevec.crawler.output.terminal import counted, say
from sitevec.crawler.schedules.schedule_table import schedules
from sitevec.features.store.pages import version_count
from sitevec.features.store.runs import take_run_lock
from sitevec.features.upgrades.opening import open_database
from sitevec.features.upgrades.reextraction import check_reextractable, reextract


class Command(StoreCommand):
    """Rebuild the vectors from the stored HTML, under the settings given with -s.

    It uses no network and keeps term ids. If it is interrupted, the store keeps its old vectors,
    and the same command goes on from where it stopped.
    """

    extracts = True

    def execute(self, opts: argparse.Namespace) -> None:
        from tqdm import tqdm

        assert self.settings is not None
        check_settings(self.settings)
        recipe = recipe_from(self.settings)
        with open_database(opts.store, write=True) as db:
            take_run_lock(db)
            check_reextractable(db, recipe)
            with tqdm(total=version_count(db), unit=" pages", leave=False, disable=None) as bar:
                rebuilt = reextract(db, recipe, bar.update)
            scheduled = sorted(schedule.name for schedule in schedules(db))
        say(f"Rebuilt {counted(rebuilt, 'vector')} in {db.name}. Crawl it with the same settings.")
        if scheduled:
            say(f"Its schedules must have them too, or be added again: {', '.join(scheduled)}.")
