"""What the summary tells the user about stand-ins, and about losses that were held back."""

from collections.abc import Sequence

from sitevec.crawler.frontier.tables.holds import Hold
from sitevec.crawler.output.terminal import counted, program
from sitevec.features.store import causes
from sitevec.features.store.tallies import Tally

_HOLDS_SHOWN = 5
_ADVICE = {
    causes.BOT_CHECK: "The site turns crawlers away: ask its owner to let yours in.",
    causes.LOGIN_WALL: "Give the crawl a fresh login, in SITEVEC_HEADERS or SITEVEC_LOGINS.",
    causes.CONSENT_WALL: "If you consent, give the crawl your browser's cookie in SITEVEC_HEADERS.",
    causes.MAINTENANCE: "Crawl again when the site is back.",
    causes.PARKED: "The site seems to be gone: check your seeds.",
    causes.DEFAULT_PAGE: "There seems to be no site yet, or none any more: check your seeds.",
    causes.GATE: "If you may enter, give the crawl your browser's cookie in SITEVEC_HEADERS.",
    causes.ONE_TEXT: "Known pages keep their earlier rows.",
    causes.BARE_NOTICE: "Known pages keep their earlier rows.",
}


def stand_in_lines(failed: Sequence[Tally], set_aside: int, store: str) -> list[str]:
    """`store` is the option that names the store, if one is needed."""
    lines = [
        f"{counted(tally.urls, 'URL')} gave a {tally.cause.text}, which was not stored. {advice}"
        for tally in failed
        if (advice := _ADVICE.get(tally.cause))
    ]
    if not set_aside:
        return lines
    replies = "1 reply was" if set_aside == 1 else f"{set_aside:,} replies were"
    return [
        *lines,
        f"{replies} set aside. To read them: {program()} pages --set-aside{store}",
        f"  If some are real pages: {program()} accept --match REGEX{store}",
    ]


def hold_lines(holds: Sequence[Hold]) -> list[str]:
    if not holds:
        return []
    more = len(holds) - _HOLDS_SHOWN
    later = ", or crawl again in a day" if any(hold.gone_since for hold in holds) else ""
    return [
        *(f"Held back: {_describe(hold)}." for hold in holds[:_HOLDS_SHOWN]),
        *([f"Held back: {counted(more, 'more host')}."] if more > 0 else []),
        f"Nothing of theirs was changed. If the loss is real, add -a accept_losses=true{later}.",
    ]


def hold_error(holds: Sequence[Hold]) -> str:
    others = f", and those of {counted(len(holds) - 1, 'more host')}" if holds[1:] else ""
    return f"{_describe(holds[0])}, so its changes were held back{others}"


def _describe(hold: Hold) -> str:
    return f"{hold.host} lost {hold.lost:,} of {hold.known:,} known pages at once ({hold.cause})"
