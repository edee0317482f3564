"""The options that choose pages."""

import argparse


def add_selection(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("choosing pages").add_argument
    add("--run", metavar="N", type=int, help="the store as it stood after this run")
    add("--match", metavar="REGEX", help="only pages with this in their URL")
    add("--min-relevance", metavar="X", type=float, help="drop pages that are less on topic")
    add("--unique", action="store_true", help="drop copies and near-copies")
