"""The contract by which stand-ins are kept out of the store (crawler/stand_ins/)."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol

from sitevec.crawler.frontier.outcomes import Outcome
from sitevec.features.store.database import Database

if TYPE_CHECKING:
    from sitevec.crawler.frontier.batch import FrontierBatch


class Screen(Protocol):
    """Pages are given by their keys."""

    def screen(self, batch: "FrontierBatch", outcomes: Sequence[Outcome]) -> list[Outcome]:
        """The outcomes without those of probes, and with others in place of the stand-ins'."""

    def idle_hosts(self, db: Database, hosts: Iterable[str]) -> list[str]:
        """Those of the hosts whose suspects can be judged now. It only reads."""

    def judge_idle(self, batch: "FrontierBatch", hosts: Iterable[str]) -> None:
        """Judge the suspects of those that are still idle."""

    def judge_all(self, batch: "FrontierBatch") -> bool:
        """The run is drained. Returns whether there was anything to judge."""

    def in_doubt(self, db: Database, pages: Iterable[int]) -> set[int]:
        """Those of the stored pages that are already known to share their text."""

    def forget(self, db: Database, pages: Iterable[int]) -> None:
        """These pages were removed, or put back as they were."""

    def clear(self, db: Database) -> None:
        """A run starts or ends: drop its suspects and probes."""
