"""Items on their way to the feeds. They commit with their pages, and go once they are written."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from itemadapter import ItemAdapter
from scrapy.utils.serialize import ScrapyJSONEncoder

from sitevec.crawler.frontier.outcomes import Outcome, Stored
from sitevec.crawler.items import PageItem
from sitevec.features.store.compression import compress, decompress
from sitevec.features.store.database import Database

_OLDEST = "SELECT id, item FROM outbox ORDER BY id LIMIT 200"

Item = dict[str, Any]


class _Encoder(ScrapyJSONEncoder):
    def default(self, o: Any) -> Any:
        try:
            return super().default(o)
        except TypeError:
            return str(o)


def post(db: Database, outcomes: Sequence[Outcome]) -> None:
    """Add the items of the pages that this transaction stored, with the guide's verdicts."""
    rows = []
    for outcome in outcomes:
        if isinstance(outcome, Stored) and outcome.item is not None and not outcome.record.outside:
            if isinstance(outcome.item, PageItem):
                outcome.item.relevance = outcome.relevance
            text = _Encoder().encode(dict(ItemAdapter(outcome.item)))
            rows.append((compress(text.encode()),))
    db.execute_many("INSERT INTO outbox (item) VALUES (?)", rows)


def batches(db: Database) -> Iterator[list[Item]]:
    """All items, oldest first. A batch is deleted when the next is asked for."""
    while rows := db.rows(_OLDEST):
        yield [json.loads(decompress(item)) for _, item in rows]
        with db.writing():
            db.execute("DELETE FROM outbox WHERE id <= ?", rows[-1][0])


def first_batch(db: Database) -> list[Item]:
    """The items that a killed process may have written already."""
    return next(batches(db), [])
