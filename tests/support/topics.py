"""A made-up magazine on several subjects, with a menu on every page and URLs that say nothing."""

import random

from .server import word

SUBJECTS = {
    "birds": "bird feather nest wing beak migration egg song flock plumage hatch perch",
    "trains": "train railway track station engine wagon signal ticket tunnel platform steam gauge",
    "baking": "bread flour oven yeast dough butter sugar crust knead loaf pastry icing",
    "sailing": "boat sail mast harbour keel wind anchor rope tide deck rudder buoy",
    "money": "bank loan interest coin price market debt saving tax wage budget profit",
}
_COMMON = "people year often large small place early known several long world time good new"
_FUNCTION_WORDS = {"en": " of the ", "ru": " и на что "}
_MENU = ("/", "/about", "/contact", "/terms")


def article(title, body, language="en"):
    menu = " ".join(f'<a href="{path}">{path[1:] or "home"}</a>' for path in _MENU)
    return (
        f'<!doctype html><html lang="{language}"><head><meta charset="utf-8"><title>{title}</title>'
        f"</head><body><nav>{menu}</nav><main><h1>{title}</h1>{body}</main></body></html>"
    )


def prose(subject, length=40, chance=None, subjects=SUBJECTS, language="en"):
    """A subject's first words are its commonest."""
    chance, own = chance or random.Random(0), subjects[subject].split()
    weights = [1 / rank for rank in range(1, len(own) + 1)] + [0.2] * len(_COMMON.split())
    chosen = chance.choices(own + _COMMON.split(), weights, k=length)
    return _FUNCTION_WORDS[language].join(chosen) + "."


class Magazine:
    """An article links to three of its own subject and four of others, each amid fitting words."""

    def __init__(self, size=30, subjects=SUBJECTS, language="en", origin_of=lambda path: ""):
        self._chance = chance = random.Random(1)
        self._subjects, self._language, self._origin_of = subjects, language, origin_of
        numbers = iter(chance.sample(range(10_000), size * len(subjects)))
        self.paths = {name: [f"/a{next(numbers)}" for _ in range(size)] for name in subjects}
        self.routes = {path: article(path, "<p>Who we are.</p>", language) for path in _MENU}
        for subject, paths in self.paths.items():
            for place, path in enumerate(paths):
                links = [(subject, each) for each in (paths[place - 1], *chance.sample(paths, 2))]
                others = chance.choices([name for name in subjects if name != subject], k=4)
                links += [(name, chance.choice(self.paths[name])) for name in others]
                chance.shuffle(links)
                body = "".join(self._paragraph(subject, *link) for link in links)
                self.routes[path] = article(_name(path), body, language)
        sections = (
            f'<li><a href="{origin_of(paths[0])}{paths[0]}">{subjects[name].split()[0]}</a></li>'
            for name, paths in self.paths.items()
        )
        self.routes["/"] = article("Magazine", f"<ul>{''.join(sections)}</ul>", language)

    def _paragraph(self, subject, target_subject, path):
        own, before, after = (
            prose(name, length, self._chance, self._subjects, self._language)
            for name, length in ((subject, 100), (target_subject, 8), (target_subject, 8))
        )
        link = f'<a href="{self._origin_of(path)}{path}">{_name(path)}</a>'
        return f"<p>{own} {before} {link} {after}</p>"

    def share(self, subject, paths):
        return len(set(paths) & set(self.paths[subject])) / len(paths)


def _name(path):
    return word(int(path[2:]))
