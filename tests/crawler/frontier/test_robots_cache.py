from sitevec.crawler.frontier.tables.robots import RobotsCache
from sitevec.features.upgrades.opening import open_database


def test_rules_are_kept_by_origin_and_for_a_day_at_most(store):
    with open_database(store, create=True) as db:
        for origin, hours in (("http://a.example", 23), ("http://b.example", 25)):
            row = origin, b"User-agent: *\nDisallow: /x", db.now() - 3600 * hours
            db.execute("INSERT INTO robots VALUES (?, ?, ?, 0, NULL)", *row)
        cache = RobotsCache(db, "sitevec")
        assert not cache.get("http://a.example/x").allows("http://a.example/x")
        assert cache.get("https://a.example/x") is None
        assert cache.get("http://b.example/x") is None
