import argparse

from sitevec.crawler.cli.command import StoreCommand
from sitevec.crawler.output.terminal import counted, print_json, print_table, say
from sitevec.features.store.migrations import open_database


class Command(StoreCommand):
    """List the stored pages of one page's site, with the features that tie them together."""

    usage = "URL [options]"
    lists_things = True

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("url", metavar="URL", help="a stored page")
        parser.add_argument("--groups", metavar="A,B", help="feature groups (default: all)")

    def execute(self, opts: argparse.Namespace) -> None:
        from sitevec.features.matrix.options import Options
        from sitevec.features.sites.finding import find_sites, site_of
        from sitevec.features.store.snapshot import read_snapshot

        groups = None if opts.groups is None else Options.parse(opts.groups).groups
        with open_database(opts.store) as db, read_snapshot(db) as snapshot:
            row = snapshot.row_of(opts.url)
            site = site_of(find_sites(snapshot, groups), row)
        pages = snapshot.pages
        if opts.json:
            for member in site.members:
                url = pages[member.row].url
                print_json({"url": url, "score": member.score, "shared": member.shared})
            return
        rows = [(m.score, pages[m.row].url, " ".join(m.shared[:3])) for m in site.members]
        print_table(rows, ["score", "url", "shared"])
        say(f"The site has {len(rows):,} of the store's {counted(len(pages), 'page')}.")
