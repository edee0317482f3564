import argparse

from sitevec.crawler.cli.command import StoreCommand
from sitevec.crawler.output.terminal import print_json, print_table
from sitevec.features.store.migrations import open_database


class Command(StoreCommand):
    """Group all stored pages into sites, by their features and links rather than their hosts."""

    lists_things = True

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--groups", metavar="A,B", help="feature groups (default: all)")

    def execute(self, opts: argparse.Namespace) -> None:
        from sitevec.features.matrix.options import Options
        from sitevec.features.sites.finding import find_sites
        from sitevec.features.store.snapshot import read_snapshot

        groups = None if opts.groups is None else Options.parse(opts.groups).groups
        with open_database(opts.store) as db, read_snapshot(db) as snapshot:
            sites = dict(enumerate(find_sites(snapshot, groups), start=1))
        pages = snapshot.pages
        if opts.json:
            for number, site in sites.items():
                home, urls = pages[site.home], sorted(pages[each.row].url for each in site.members)
                about = {"site": number, "size": len(urls), "url": home.url, "title": home.title}
                print_json(about | {"shared": site.features, "pages": urls})
            return
        rows = [
            (number, len(site.members), pages[site.home].url, " ".join(site.features[:3]))
            for number, site in sites.items()
        ]
        print_table(rows, ["site", "pages", "url", "shared"])
