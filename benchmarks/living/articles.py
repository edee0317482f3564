"""The articles that fill a site, and edits to them."""

import random
import re
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

from benchmarks.topic_web import paragraphs, title_of

CATEGORIES = ["Crafts", "Farming", "Markets", "Music", "Rivers", "Schools", "Trade", "Travel"]
EDITS = ["price", "negation", "date", "sentence", "link"]

_WORDS = {
    "start": "Ash|Bram|Cold|Dun|Elm|Fern|Glen|Hazel|Ivy|Kings|Lark|Marl|Nor|Oak|Pen|Rush|Stan|Wil",
    "end": "bridge|bury|combe|dale|field|ford|ham|haven|mere|minster|stead|ton|wick|worth",
    "site": "Abbey|Brewery|Canal|Ferry|Forge|Gardens|Granary|Harbour|Library|Mill|Quarry|Theatre",
    "name": "Ada|Bruno|Clara|Dmitri|Edith|Farid|Greta|Hugo|Imogen|Jonas|Keiko|Lionel|Mara|Nils",
    "job": "baker|surveyor|printer|weaver|botanist|mason|teacher|pilot|glazier|doctor|clockmaker",
    "folk": "farmers|students|merchants|sailors|pilgrims|engineers|painters|neighbours|drovers",
    "part": "roof|tower|cellar|courtyard|staircase|gate|workshop|gallery|well|porch|chimney|loft",
    "look": "narrow|sturdy|crooked|plain|handsome|draughty|tall|weathered|modest|ornate|sunken",
    "stuff": "oak|slate|brick|copper|limestone|iron|flint|cedar|granite|tile|sandstone|glass",
    "goods": "wool|salt|barley|cider|timber|paper|rope|honey|linen|coal|cheese|pottery|leather",
    "event": "flood|fire|drought|strike|storm|lawsuit|hard winter|poor harvest|landslide|war",
    "done": "rebuilt|widened|painted|surveyed|sold|restored|enclosed|lowered|repaired|moved",
    "bird": "herons|swifts|owls|wagtails|jackdaws|swallows|kestrels|wrens|starlings|doves",
    "time": "spring|summer|autumn|winter|the early morning|the late afternoon|wet weather",
}
_SENTENCES = [
    "The {look} {part} was {done} in {year}, after a {event} had left it unsafe.",
    "{name} {start}{end}, a {job} from {start}{end}, kept its accounts for {number} years.",
    "For a long time {folk} came here to exchange {goods} for {goods}.",
    "In {time}, {bird} can be seen above the {part}, which is made of {stuff}.",
    "A letter of {year} complains that the {part} smelled of {goods} and was too {look}.",
    "When the trade in {goods} declined, some {number} {folk} left for {start}{end}.",
    "Little remains of the first {part}, although its {stuff} was used again nearby.",
    "Local {folk} raised the money to have the {part} {done}, and a {job} drew the plans.",
    "Nobody knows why the {job} {name} chose {stuff} when {stuff} was so much cheaper.",
    "The road from {start}{end} takes about {number} minutes on foot, and is best in {time}.",
    "During the {event} of {year} it sheltered {folk} and their stores of {goods}.",
    "Visitors often overlook a {look} {part} where {name} once taught {folk} to read.",
]
_POINTERS = ["It is often compared with {}.", "Much the same happened at {}.", "See also {}."]
_OFFER = "The printed guide costs ${}.50 and will be sent by post. The next talk is on {} May 2031."


@dataclass(frozen=True)
class Article:
    title: str
    category: str
    published: date
    paragraphs: list[str]  # plain text, with links as [[Title]]


def _written(form: str, chance: random.Random) -> str:
    def word(slot: re.Match[str]) -> str:
        if slot[1] in _WORDS:
            return chance.choice(_WORDS[slot[1]].split("|"))
        return str(chance.randint(1650, 1990) if slot[1] == "year" else chance.randint(5, 90))

    return re.sub(r"{(\w+)}", word, form)


def _invented(count: int, chance: random.Random) -> dict[str, list[str]]:
    texts: dict[str, list[str]] = {}
    while len(texts) < count:
        title = _written("{start}{end} {site}", chance)
        if title in texts:
            title += f" {len(texts)}"
        texts[title] = [
            _written(" ".join(chance.sample(_SENTENCES, 4)), chance)
            for _ in range(chance.randint(3, 6))
        ]
        texts[title][0] = f"{title} lies in the north of the county. {texts[title][0]}"
    return texts


def _borrowed(count: int, chance: random.Random, wikispeedia: Path) -> dict[str, list[str]]:
    # Plain titles and no markup characters, so that both applications show the same text.
    files = sorted((wikispeedia / "plaintext_articles").glob("*.txt"))
    files = [path for path in files if re.fullmatch(r"[A-Z][a-z]+(_[A-Za-z]+)*", path.stem)]
    texts = {}
    for path in chance.sample(files, count):
        text = re.sub(r"[][{}<>&|=*#~\\]", "", path.read_text("utf-8", "replace"))
        prose = [part for part in paragraphs(text) if len(part) > 200]
        texts[title_of(path.stem)] = prose[:6] or [title_of(path.stem)]
    return texts


def write(count: int, wikispeedia: Path | None = None) -> list[Article]:
    """The same articles each time, oldest first. Each links only to earlier ones, so that the
    last can be held back and posted later."""
    chance = random.Random(0)
    texts = _borrowed(count, chance, wikispeedia) if wikispeedia else _invented(count, chance)
    articles: list[Article] = []
    for number, (title, text) in enumerate(texts.items()):
        for other in chance.sample(articles, min(number, 3)):
            pointer = chance.choice(_POINTERS).format(f"[[{other.title}]]")
            text[chance.randrange(len(text))] += f" {pointer}"
        text.append(_OFFER.format(chance.randint(4, 60), chance.randint(1, 28)))
        published = date(2022, 1, 1) + timedelta(days=number * 700 // count)
        articles.append(Article(title, chance.choice(CATEGORIES), published, text))
    return articles


def edited(article: Article, kind: str, other: Article) -> Article:
    """The article after one small edit. A new link leads to `other`."""
    first, *middle, offer = article.paragraphs
    match kind:
        case "price":
            offer = re.sub(r"(?<=\$)\d+", lambda price: str(int(price[0]) + 5), offer)
        case "negation":
            offer = re.sub("will (not )?", lambda old: "will " if old[1] else "will not ", offer)
        case "date":
            offer = re.sub(r"\d+(?= May)", lambda day: str(int(day[0]) % 28 + 1), offer)
        case "sentence":
            first += " Otters were seen here last week."
        case "link":
            first += f" See [[{other.title}]]."
        case _:
            raise ValueError(f"the edits are {', '.join(EDITS)}")
    return replace(article, paragraphs=[first, *middle, offer])
