"""Pages for sites that have bad days."""

import random

from .server import page, word

CHALLENGE = """<!doctype html><title>Un momento</title><div id="challenge-running">Espere</div>"""
LOGIN_FORM = """<!doctype html><title>Kirjaudu</title><form><p>Tunnus <input name="user">
<p>Salasana <input type="password" name="secret"></form>"""
# In a language for which there are no hints.
CLOSED = page("Huoltokatko", text="Palvelu ei ole juuri nyt käytössä. Yritä myöhemmin uudelleen.")


def missing(hit, *links):
    text = (
        f"Valitettavasti osoitetta {hit.path} ei ole olemassa. Tarkista osoite ja yritä uudelleen."
    )
    return page("Hups", *links, text=text)


def prose(number, sentences=6):
    chance = random.Random(number)
    words = (" ".join(word(chance.randrange(10**4)) for _ in range(12)) for _ in range(sentences))
    return " ".join(f"The {each}." for each in words)


def article(number, *links, sentences=6, head=""):
    return page(word(number), *links, text=prose(number, sentences), head=head)


def magazine(size=12):
    """A home page that links to `size` articles."""
    stories = {f"/story/{n}": article(n, "/") for n in range(1, size + 1)}
    return {"/": article(0, *stories), **stories}


LOGIN_BOX = "<form><input name=user><input type=password name=secret><button>Go</button></form>"


def themed(title, main, theme="harbour"):
    """A page in a site's template: a menu, the main part and a footer."""
    sections = (f"{theme}{name}" for name in ("news", "shop", "events", "people", "contact"))
    menu = "".join(f'<li><a href="/#{name}">{name}</a></li>' for name in sections)
    return (
        f"<!doctype html><title>{title}</title><nav><ul>{menu}</ul></nav>"
        f"<main><h1>{title}</h1>{main}</main><footer>{theme}press {theme}street</footer>"
    )


def index(paths):
    links = "".join(f'<li><a href="{path}">more</a></li>' for path in paths if path[0] == "/")
    return themed("Home", f"<p>{prose(0)}</p><ul>{links}</ul>")
