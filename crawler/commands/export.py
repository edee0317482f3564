import argparse
from typing import TYPE_CHECKING

from sitevec.crawler.cli.command import StoreCommand, add_selection
from sitevec.crawler.output.terminal import counted, say
from sitevec.features.upgrades.opening import open_database

if TYPE_CHECKING:
    from sitevec.features.matrix.options import Options


class Command(StoreCommand):
    """Write the store as a sparse matrix with named rows and columns."""

    usage = "DIR [options]"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("folder", metavar="DIR", help="the folder to make, or an earlier export to replace")
        add("--groups", metavar="A,B", help="feature groups (default: all nine, no boilerplate)")
        add("--weighting", metavar="NAME", help="binary (default), count, tfidf, balanced or unit")
        add("--min-df", metavar="N", type=number, help="drop terms in fewer pages; 0.1 is a share")
        add("--max-df", metavar="N", type=number, help="drop terms in more pages; 0.9 is a share")
        add("--max-features", metavar="N", type=int, help="keep the N terms in the most pages")
        add("--format", default="npz", help="npz (default), mtx, svmlight or parquet")
        add("--like", metavar="EARLIER_DIR", help="reuse an export's columns, weighting and IDF")
        add("--strip-templates", action="store_true", help="count repeated blocks as boilerplate")
        add("--by", metavar="UNIT", help="rows by page (default), seed, host, domain or site")
        add("--label", metavar="HEADING", help="the column that holds each row's label")
        add("--labels", metavar="FILE", help="a spreadsheet of URLs, in place of the seeds' labels")
        add("--shard-rows", metavar="N", type=int, help="split the matrix into files of N rows")
        add_selection(parser)

    def check_files(self, opts: argparse.Namespace, outputs: list[str | None]) -> None:
        super().check_files(opts, [*outputs, opts.folder])

    def execute(self, opts: argparse.Namespace) -> None:
        from sitevec.features.matrix.export import export

        options = options_of(opts)
        with open_database(opts.store) as db:
            manifest = export(db, opts.folder, options, opts.format)
        (rows, columns), unit = manifest["shape"], options.by or "page"
        unfinished = "" if manifest["run_state"] == "finished" else ", which has not finished"
        shards = f" in {counted(len(manifest['shards']), 'shard')}" if options.shard_rows else ""
        say(
            f"Wrote {opts.folder}: {counted(rows, unit)} by {counted(columns, 'term')}{shards}, "
            f"{manifest['nonzeros']:,} non-zero, {options.weighting}, "
            f"as of run {manifest['run']}{unfinished}"
        )


def options_of(opts: argparse.Namespace) -> "Options":
    from sitevec.features.matrix.options import Options

    return Options.parse(**vars(opts))


def number(text: str) -> float:
    """`1` is one page, and `1.0` is all of them."""
    try:
        return int(text)
    except ValueError:
        return float(text)
