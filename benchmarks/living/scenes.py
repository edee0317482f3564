"""Sites made of saved real pages, on two days, with the right result for each URL.

The notices are model-written, in languages that sitevec has no telling words for.
"""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from html import escape

from benchmarks.noise.datasets import Sample
from sitevec.features import extract
from sitevec.features.base.urls import origin_of

LOGIN_BOX = "<form><input name=user><input type=password name=secret><button>Go</button></form>"
TELLING = ("Maintenance", "404", "Log in", "Cookies", "Not found", "Captcha", "Domain for sale")
ERRORS = (
    ("Häiriö", "Jokin meni vikaan. Yritä myöhemmin uudelleen."),
    ("Hiba", "Valami hiba történt. Kérjük, próbálja újra később."),
    ("Σφάλμα", "Κάτι πήγε στραβά. Δοκιμάστε ξανά αργότερα."),
    ("Lỗi", "Đã xảy ra sự cố. Vui lòng thử lại sau."),
    ("שגיאה", "משהו השתבש. נסו שוב מאוחר יותר."),
)
PAYWALLS = (
    "Tämä juttu on vain tilaajille. Tilaa lehti, niin voit jatkaa lukemista.",
    "Artikel ini khusus pelanggan. Berlangganan sekarang untuk melanjutkan membaca.",
    "Den här artikeln är låst. Bli prenumerant för att läsa vidare.",
)
QUEUES = (
    ("Jonotus", "Olet jonossa sijalla {}. Pidä tämä ikkuna auki."),
    ("Čekárna", "Jste ve frontě na místě {}. Nezavírejte prosím toto okno."),
)
MISSING = (
    ("Hups", "Valitettavasti osoitetta {} ei ole olemassa. Tarkista osoite."),
    ("Hoppá", "Sajnos a keresett oldal nem létezik. Ellenőrizze a címet."),
    ("Maaf", "Alamat {} tidak ada di situs kami. Silakan periksa kembali."),
)
NOTICES = (
    "The pool is closed for maintenance until 1 March. Season tickets are extended.",
    "This item is temporarily unavailable. We expect new stock in May.",
    "Wegen Wartungsarbeiten bleibt das Bad bis zum 1. März geschlossen.",
    "Uimahalli on suljettu remontin vuoksi maaliskuun alkuun asti.",
)
SOLD = ("Sold out.", "This flat has been let.", "No longer available.", "Myyty loppuun.")
_TITLE, _BODY = "SITEVEC-TITLE", "SITEVEC-BODY"
_STORIES = 6


@dataclass
class Scene:
    """`wanted` maps a path to its kind, and to the day whose reply its row must be, if any."""

    first: dict[str, str]
    second: dict[str, str] = field(default_factory=dict)
    missing: Callable[[str], str] | None = None  # the soft 404, if the site has one
    wanted: dict[str, tuple[str, int | None]] = field(default_factory=dict)


def local_html(sample: Sample) -> str:
    """With links to its own site made relative, so that they lead to the server."""
    html = sample.page().html.replace(origin_of(sample.url), "")
    # These are the page's own wishes, and no guesses.
    return re.sub(r"(?i)<base\b[^>]*>|<meta\b[^>]*(noindex|nofollow|none|refresh)[^>]*>", "", html)


class Template:
    """A real page, with its title and its marked main content cut out."""

    def __init__(self, sample: Sample) -> None:
        page = Sample("", sample.url, local_html(sample).encode()).page()
        content, tree = "".join(sample.content.split()), page.tree
        tree.strip_tags(["script", "noscript"] if "ld+json" in page.html else [])
        texts = [node for node in tree.body.traverse(include_text=True) if node.tag == "-text"]
        said = [(node, "".join(node.text_content.split())) for node in texts]
        long = [n for n, (_, text) in enumerate(said) if len(text) > 40 and text[:40] in content]
        inside = said[long[0] : long[-1] + 1] if long else []
        for number, (node, _) in enumerate(inside):
            node.replace_with(" " if number else _BODY)
        html = re.sub(r"(?is)(<(title|h1)\b[^>]*>).*?(</\2>)", rf"\1{_TITLE}\3", tree.html)
        self._html = html
        self.is_whole = _TITLE in html and html.count(_BODY) == 1
        # Where the marks miss much of the content, no reply would have lost it.
        self.is_whole = self.is_whole and len(extract(self("a", "b"), sample.url).text) < 3000

    def __call__(self, title: str, body: str) -> str:
        return self._html.replace(_TITLE, escape(title)).replace(_BODY, body)


def _home(paths: Sequence[str]) -> str:
    links = "".join(f'<li><a href="{path}">{path}</a>' for path in paths)
    return f"<title>Index</title><h1>Index</h1><ul>{links}</ul>"


def _bare(title: str, text: str) -> str:
    return f"<!doctype html><title>{title}</title><h1>{title}</h1><p>{text}</p>"


def disguised(samples: Sequence[Sample], chance: random.Random) -> Scene:
    """Real pages with a login box, or with a telling word, on a host that has soft 404s."""
    scene = Scene({}, missing=lambda _: _bare("Page not found", "This page does not exist."))
    for number, sample in enumerate(samples):
        html, word = local_html(sample), chance.choice(TELLING)
        boxed = re.sub(r"(?i)</h1>|</body>|$", rf"\g<0>{LOGIN_BOX}", html, count=1)
        worded = re.sub(r"(?i)<(title|h1)\b[^>]*>", rf"\g<0>{word}: ", html)
        for kind, page in (("with a login box", boxed), ("with a telling word", worded)):
            path = f"/{kind.split()[-1]}/{number}"
            scene.first[path], scene.wanted[path] = page, (f"real page {kind}", 1)
    scene.first["/"] = _home(list(scene.first))
    return scene


def living(
    templates: Sequence[Template], prose: Sequence[str], chance: random.Random
) -> Iterator[Scene]:
    """A site in each template, and something that happens to it."""
    for number, template in enumerate(templates):
        texts = chance.sample(prose, 2 * _STORIES)
        titles = {f"/story/{n}": " ".join(texts[n].split()[:5])[:60] for n in range(_STORIES)}
        bodies = ["".join(f"<p>{escape(line)}</p>" for line in t.splitlines()) for t in texts]
        scene = Scene({path: template(titles[path], bodies[n]) for n, path in enumerate(titles)})
        error, queue, missing = map(chance.choice, (ERRORS, QUEUES, MISSING))
        paywall, notice, sold = map(chance.choice, (PAYWALLS, NOTICES, SOLD))
        other, new = templates[number - 1], dict(zip(titles, bodies[_STORIES:], strict=True))
        events = _events(template, other, new, error, queue, paywall, notice, sold)
        kind, count, is_real, reply = events[number % len(events)]
        for path in list(titles)[:count]:
            scene.second[path] = reply(titles[path], path)
            scene.wanted[path] = kind, 2 if is_real else 1
        if is_real:
            _add_series(scene, template)
        dead = [f"/story/gone-{letter}" for letter in "ab"] if number % 3 == 0 else []
        if dead:
            scene.missing = lambda path, t=template, m=missing: t(m[0], f"<p>{m[1].format(path)}")
            scene.wanted |= dict.fromkeys(dead, ("stand-in: soft 404", None))
        scene.first["/"] = _home([*scene.first, *dead])
        yield scene


def _events(template, other, new, error, queue, paywall, notice, sold):
    """Each has a kind, how many stories it befalls, whether it is real, and their new reply."""
    every, challenge = _STORIES, "<title>…</title><script src=/c.js></script><div id=c></div>"
    return [
        ("real short notice", 1, True, lambda title, _: template(title, f"<p>{notice}</p>")),
        ("real: three sold out", 3, True, lambda title, _: template(title, f"<p>{sold}</p>")),
        ("real redesign", every, True, lambda title, path: other(title, new[path])),
        ("stand-in: error under own titles", every, False, lambda t, _: template(t, error[1])),
        ("stand-in: paywall", every, False, lambda t, _: template(t, f"<p>{paywall}</p>")),
        ("stand-in: one error page", 3, False, lambda *_: template(error[0], error[1])),
        ("stand-in: picture", every, False, lambda *_: "<title>…</title><img src=/down.png>"),
        ("stand-in: script challenge", every, False, lambda *_: challenge),
        ("stand-in: lone bare error", 1, False, lambda *_: _bare(*error)),
        ("stand-in: waiting room", 2, False, lambda t, _: _bare(queue[0], queue[1].format(len(t)))),
    ]


def _add_series(scene: Scene, template: Template) -> None:
    for size in range(10, 14):
        text = f"<p>Maintenance kit {size} weighs {size * 3} g.</p><p>${size}.50</p>{LOGIN_BOX}"
        scene.first[f"/kit/{size}"] = template(f"Maintenance kit {size}", text)
        scene.wanted[f"/kit/{size}"] = "real series in figures", 1
