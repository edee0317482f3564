import argparse
from collections import Counter
from pathlib import Path

from sitevec.crawler.cli.command import StoreCommand
from sitevec.crawler.cli.explaining import extraction_of
from sitevec.crawler.output.terminal import print_json, print_table, printable, say
from sitevec.features.content.noise import Noise
from sitevec.features.content.reasons import Judgement, judgement
from sitevec.features.extraction import Features
from sitevec.features.store.protection import protect

_TERMS_SHOWN = 8
_TEXT_SHOWN = 110


class Command(StoreCommand):
    """Show a page's features, and why each block was kept or stripped.

    A URL is looked up in the store, under the store's settings. A file is read under those
    given with -s.
    """

    usage = "URL_OR_FILE [options]"
    lists_things = extracts = True

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("page", metavar="URL_OR_FILE", help="a stored page, or an HTML file")
        parser.add_argument("--html", metavar="FILE", help="write a coloured view of the blocks")
        parser.add_argument("--url", help="the URL that the file was saved from")
        parser.add_argument("--run", type=int, metavar="N", help="the page as it was after run N")

    def check_files(self, opts: argparse.Namespace, outputs: list[str | None]) -> None:
        super().check_files(opts, [*outputs, opts.html])
        protect([*outputs, opts.html], inputs=[opts.page])

    def execute(self, opts: argparse.Namespace) -> None:
        assert self.settings is not None
        extraction = extraction_of(opts.page, opts.url, opts.store, opts.run, self.settings)
        features = extraction.run()
        judged = judgement(extraction.verdicts, extraction.recipe.noise)
        if opts.html:
            from sitevec.features.content.view import render_html

            view = render_html(features.url, features.title, features.groups, judged)
            Path(opts.html).write_text(view, "utf-8")
            say(f"Wrote {opts.html}.")
        if opts.json:
            blocks = [{**verdict._asdict(), "why": why} for verdict, why in judged.blocks]
            how = {"method": judged.method, "cut": judged.cut}
            print_json({**vars(features), **how, "blocks": blocks})
        elif not opts.html:
            _show(features, judged)


def _show(features: Features, judged: Judgement) -> None:
    print(printable(features.url))
    print(printable(f"title: {features.title}"))
    print(f"language: {features.language or 'unknown'}, noise: {judged.method or 'not judged'}\n")
    rows = []
    for name, terms in features.groups.items():
        commonest = " ".join(term for term, _ in Counter(terms).most_common(_TERMS_SHOWN))
        rows.append((name, len(terms), _cut(commonest)))
    print_table(rows, ("group", "terms", "commonest"))
    print(f"\n{judged.summary}\n")
    # The rules give no score but 0 or 1, so their column says which part of the rule decided.
    by_model, blocks = judged.method is Noise.MODEL, []
    for block, why in judged.blocks:
        verdict, ground = "kept" if block.kept else "stripped", block.score if by_model else why
        blocks.append((verdict, float(block.density), ground, _cut(block.text)))
    print_table(blocks, ("verdict", "density", "score" if by_model else "why", "text"))


def _cut(text: str) -> str:
    return text if len(text) <= _TEXT_SHOWN else f"{text[: _TEXT_SHOWN - 3]}..."
