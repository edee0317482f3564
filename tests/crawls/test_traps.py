import calendar
import itertools
import random
import secrets
from datetime import date, timedelta

from babel.dates import format_date

from support.server import page, word


def crawl(serve, sitevec, route, seed="/", **settings):
    site = serve({"*": lambda hit: route(hit.path), "/robots.txt": None})
    sitevec.crawl(site.url(seed), max_pages=1500, settings=settings)
    return site


def test_endless_calendars(serve, sitevec):
    def months(path):
        if path == "/":
            return page("Home", "/events/2026/05/", "/diary?month=0", "/about")
        if path.startswith("/diary"):
            offset = int(path.partition("=")[2])
            return page("Diary", f"?month={offset - 1}", f"?month={offset + 1}")
        if not path.startswith("/events"):
            return page("About")
        year, month = map(int, path.split("/")[2:4])
        near = [divmod(year * 12 + month - 1 + step, 12) for step in (-12, -1, 1, 12)]
        links = [f"/events/{y}/{m + 1:02}/" for y, m in near]
        links.append(f"/login?next=%2Fevents%2F{year}%2F{month:02}")
        return page(f"{calendar.month_name[month]} {year}", *links, text="No events.")

    site = crawl(serve, sitevec, months)
    assert "/about" in sitevec.paths()
    assert len(site.paths()) < 300
    assert all(cause.startswith("trap: ") for cause in sitevec.causes("skipped"))
    assert "trap: endless calendar" in sitevec.run("status").stdout


def test_figures_pictures_and_documents_are_content_and_a_pages_own_dates_are_not(serve, sitevec):
    first = date(2024, 6, 1)
    real = {
        "rain": lambda day: f"Rain: {random.Random(str(day)).randrange(20) * (day.month != 4)} mm",
        "strip": lambda day: f'Today\'s strip. <img src="/{day}.png">',
        "minutes": lambda day: f'<a href="http://files.invalid/{day}.pdf">The minutes</a>',
    }
    empty = {
        "fi": lambda day: "Ei tapahtumia. 0 varausta.",
        "ja": lambda day: " ".join(
            map(str, calendar.Calendar().itermonthdays(day.year, day.month))
        ),
        "en": lambda day: f"No events.<p>Made in 0.{secrets.randbelow(999):03} seconds",
    }

    def daily(path):
        if path == "/":
            return page("Home", *(f"/{kind}/{first}" for kind in real | empty))
        kind, day = path.split("/")[1], date.fromisoformat(path[-10:])
        language = kind if kind in empty else "en"
        onward = [day - timedelta(1)] * (kind in empty or (first - day).days < 79)
        html = page(format_date(day, "full", language), *onward, text=(real | empty)[kind](day))
        return html.replace('lang="en"', f'lang="{language}"')

    crawl(serve, sitevec, daily)
    stored = [path.split("/")[1] for path in sitevec.paths()]
    assert [stored.count(kind) for kind in real] == [80, 80, 80]
    assert all(20 < stored.count(kind) < 70 for kind in empty)


def test_repeating_path_segments(serve, sitevec):
    # Otherwise these copies would be stopped as stand-ins, before the rule for traps applies.
    site = crawl(serve, sitevec, lambda _: page("Same", "a/", "b/", "c/"), SITEVEC_STAND_INS=False)
    assert len(site.paths()) < 40
    assert list(sitevec.causes("skipped")) == ["trap: repeating path segments"]


def test_known_session_ids_and_tracking_parameters_make_no_new_pages(serve, sitevec):
    def noisy(path):
        token = secrets.token_hex(16)
        marks = [f"?PHPSESSID={token}", f";jsessionid={token}", f"?sid={token}&utm_term={token}"]
        return page(path[:2], *(name + mark for name in ("/a", "/b") for mark in marks))

    crawl(serve, sitevec, noisy)
    assert [path[:2] for path in sitevec.paths()] == ["/", "/a", "/b"]


def test_unknown_session_ids_are_told_by_the_pages_repeating(serve, sitevec):
    visits = itertools.count()

    def noisy(path):
        visit = next(visits)
        return page(path[:2], f"/a?visit={visit}", f"/b?visit={visit}", f"/c?visit={visit}")

    site = crawl(serve, sitevec, noisy)
    assert len(site.paths()) < 40
    assert list(sitevec.causes("skipped")) == ["trap: the same page under ever new URLs"]


def test_real_pagination_queries_and_dated_archives_are_crawled_whole(serve, sitevec):
    months = [f"/news/{year}/{month:02}/" for year in range(2015, 2020) for month in range(1, 13)]
    routes = {
        "/": page("Home", "/list?page=1", months[0], "/part/1", "/gallery?photo=1", "/2001/01/01/")
    }
    routes["/2001/01/01/"] = page("New year")
    for n, month in enumerate(months, 1):
        routes[month] = page(word(n), *months[n : n + 1])
        routes[f"/list?page={n}"] = page("List", f"/item?id={n}", f"?page={min(n + 1, 60)}")
        routes[f"/item?id={n}"] = page(f"Item {n}")
        routes[f"/gallery?photo={n}"] = page(
            f"Photo {n}", f"?photo={min(n + 1, 60)}", text="A view."
        ).replace(f"<h1>Photo {n}", "<h1>")
        routes[f"/part/{n}"] = page(f"Part {n}", f"/part/{min(n + 1, 60)}")
    crawl(serve, sitevec, routes.get)
    assert sitevec.paths() == sorted(routes)
