from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitevec.crawler.focus.topic import statistics as statistics_module
from sitevec.crawler.focus.topic import storage as storage_module
from sitevec.crawler.focus.topic.document import describe_url, make_document, passages
from sitevec.crawler.focus.topic.embeddings import embed, embedding_keys
from sitevec.crawler.focus.topic.learner import Learner, adapt
from sitevec.crawler.focus.topic.lexicon import AVOIDED, CODES, Lexicon, is_form_of, is_topical
from sitevec.crawler.focus.topic.link_features import LINK_RECORD, LinkFeatures
from sitevec.crawler.focus.topic.statistics import TrainingPage
from sitevec.crawler.focus.topic.strategy import TopicStrategy
from sitevec.crawler.frontier.plan import FetchedPage
from sitevec.features import extract
from sitevec.features.base.errors import InputError
from sitevec.features.base.urls import url_key
from sitevec.features.page.document import Page
from sitevec.features.text.tokens import words
from sitevec.features.upgrades.opening import open_database

from support.topics import Magazine, article, prose

ORIGIN = "http://site.test"
MAGAZINE = Magazine(size=8)


def fetch(html, path="/", *, is_seed=False, lexicon=None):
    url = ORIGIN + path
    document = make_document(Page(html, url), extract(html, url), lexicon or Lexicon("bird"))
    links = {link: url_key(link) for link in document.targets if link.startswith(ORIGIN)}
    return FetchedPage(url_key(url), url, 0, is_seed, document, links)


def link_scores(*pages, lexicon=None):
    """The score of each path that these pages link to. The first page is a seed."""
    learner, features, paths = Learner(lexicon or Lexicon("bird")), LinkFeatures(), {}
    for number, html in enumerate(pages):
        page = fetch(html, f"/{number}", is_seed=number == 0, lexicon=learner.lexicon)
        learner.learn([page], features)
        paths |= {key: url.removeprefix(ORIGIN) for url, key in page.links.items()}
    keys, records = features.unfetched()
    return dict(zip(map(paths.get, keys), learner.score_links(records), strict=True))


def about(subject, *more):
    return article("Page", "".join(f"<p>{text}</p>" for text in (prose(subject, 200), *more)))


@pytest.fixture
def db(tmp_path):
    with open_database(str(tmp_path / "sitevec.db"), create=True) as db, db.writing():
        yield db


@pytest.mark.parametrize(
    ("word", "given_word", "expected"),
    [
        ("birds", "bird", True),
        ("bird", "birds", True),
        ("medical", "medicine", True),
        ("chemist", "chemistry", True),
        ("heimnetzwerk", "netzwerk", True),
        ("птица", "птицы", True),
        ("article", "art", False),
        ("bandwidth", "band", False),
        ("internal", "internationalization", False),
    ],
)
def test_forms_of_a_word(word, given_word, expected):
    assert is_form_of(word, given_word) is expected


def test_an_unwanted_word_wins_over_a_topic_word_that_it_resembles():
    assert Lexicon("python", "pythons").encode("pythons", "en") == [AVOIDED]


@pytest.mark.parametrize(
    "text", ["The Birds’ naïve owl—x", "東京の天気は晴れ" * 5, "x" * 200 + " owl"]
)
def test_a_text_has_the_codes_of_its_words(text):
    lexicon = Lexicon("bird")
    by_word = [code for word in words(text) for code in lexicon.encode(word, "en")]
    assert by_word
    assert lexicon.encode(text, "en") == by_word


FRAGMENTS = st.sampled_from(
    [*" .-7\0\xa0\ud800é’", "the", "Birds", "owl", "CVE", "птица", "東京の", "abcdefgh", "x" * 40]
)


@pytest.mark.parametrize("digits", [False, True])
@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.lists(FRAGMENTS | st.text(max_size=3)).map("".join), max_size=5))
def test_long_texts_have_the_same_codes_whether_or_not_their_words_are_cached(digits, texts):
    lexicon, texts = Lexicon("bird", "owl", digits), [*texts, "some words " * 500, *texts]
    for _ in range(2):
        codes, bounds = lexicon.encode_all(texts, "en")
        found = [codes[start:end].tolist() for start, end in pairwise(bounds)]
        assert found == [lexicon.encode(text, "en") for text in texts]


def test_words_that_share_a_slot_or_their_first_letters_keep_their_own_codes():
    lexicon, rng = Lexicon("ornithologists"), np.random.default_rng(0)
    endings = ["".join(rng.choice(list("abcdefgh"), 6)) for _ in range(3000)]
    stems = "", "ornithologist", "palaeoecornithologist"
    text = " ".join(
        stem + ending[: 1 + n % 6] for n, ending in enumerate(endings) for stem in stems
    )
    text += " " + " ".join(endings) + " palaeoecornithologists"
    for _ in range(2):
        assert lexicon.encode_all([text], "en")[0].tolist() == lexicon.encode(text, "en")


def test_stop_words_count_only_in_a_topic_that_has_nothing_else():
    assert len(Lexicon("history of art").topic_codes("en")) == 2
    assert is_topical(np.array(Lexicon("The Who").encode("who", "en"))).tolist() == [True]


def test_too_many_words_are_refused():
    with pytest.raises(InputError, match="at most 100"):
        Lexicon(" ".join("a" * n + "b" * m for n in range(1, 12) for m in range(1, 12)))


def test_passages_know_their_menu_list_and_link_text():
    html = """<nav><a href=a>Home</a></nav><h2>Title</h2>ru<b>ns</b><script>no</script>
    <ul><li><p><a href=b><img alt=Owl></a></p><li><p><a href=c title=Hawk></a></p></ul>"""
    found = passages(Page(html, ORIGIN + "/"))
    home, owl, hawk = (passage for passage in found if passage.href)
    assert " ".join(each.text for each in found).split() == ["Home", "Title", "runs", "Owl", "Hawk"]
    assert (home.group.in_menu, owl.group.in_menu) == (True, False)
    assert owl.group.is_list
    assert owl.group.number == hawk.group.number


@pytest.mark.parametrize("path", ["/birds.html", "/birds/", "/birds/7/index.php", "/?q=b%69rds"])
def test_topic_words_are_found_anywhere_in_a_url(path):
    codes, *_ = describe_url(ORIGIN + path, Lexicon("bird"), "en")
    assert is_topical(np.array(codes)).sum() == 1


@pytest.mark.parametrize(
    ("good", "plain"),
    [
        ('<a href="/x">birds</a>', '<a href="/y">things</a>'),
        ('<a href="/x"><img alt="birds"></a>', '<a href="/y"><img alt="things"></a>'),
        ('bird nest <a href="/x">here</a>', 'some things <a href="/y">here</a>'),
    ],
)
def test_a_link_scores_higher_for_its_words_and_those_around_it(good, plain):
    filler = prose("money", 30)
    scores = link_scores(about("birds", filler, good, filler, plain, filler))
    assert scores["/x"] > scores["/y"]


@pytest.mark.parametrize("sibling", ["Post {}", "Weiterlesen", "Beitrag vom {}. Mai"])
@pytest.mark.parametrize("text", ["", "Hier geht es um Autos und den Garten. " * 30])
def test_a_link_that_names_the_topic_comes_before_the_seed_s_own_frequent_words(sibling, text):
    names = ["Imkerei und Honig" if n == 17 else sibling.format(n) for n in range(40)]
    items = "".join(f'<li><a href="/p{n}">{name}</a></li>' for n, name in enumerate(names))
    page = article("Blog", f"<p>{text}</p><ul>{items}</ul>", "de")
    scores = link_scores(page, lexicon=Lexicon("Imkerei Honig"))
    assert max(scores, key=scores.get) == "/p17"


@pytest.mark.parametrize(
    ("topic", "near", "far"),
    [
        ("poetry", "sonnets", "gearboxes"),
        ("sailing boats", "catamaran", "parsnip"),
        ("trees", "silver birch", "silver coin"),
        ("banking money", "mortgage", "lichen"),
    ],
)
def test_a_link_scores_higher_for_what_its_words_mean(topic, near, far):
    links = f'<a href="/x">{near}</a>', f'<a href="/y">{far}</a>'
    for first, second in (links, links[::-1]):
        scores = link_scores(about("baking", first, second), lexicon=Lexicon(topic))
        assert scores["/x"] > scores["/y"]


def test_only_known_english_words_have_an_embedding():
    assert len(embedding_keys(["bald", "eagles", "of", "qwzzyx"], "en")) == 3
    assert embedding_keys(["gift"], "de") == []
    assert not embed(np.zeros((2, 5), np.uint32)).any()


def test_a_page_that_all_subjects_link_to_scores_lower_than_one_of_the_topic_alone():
    both, popular = '<a href="/x">see</a> <a href="/y">see</a>', '<a href="/y">see</a>'
    others = (about(subject, popular) for subject in ("money", "trains", "baking", "sailing"))
    scores = link_scores(about("birds", both), about("birds", both), *others)
    assert scores["/x"] > scores["/y"]


def test_a_link_with_an_unwanted_word_scores_next_to_nothing():
    page = about("birds", '<a href="/x">bird</a> <a href="/y">bird hunting</a>')
    scores = link_scores(page, lexicon=Lexicon("bird", "hunting"))
    assert scores["/y"] < scores["/x"] / 10


def test_a_seed_of_prose_is_an_example_even_without_the_topic_words():
    learner, features = Learner(Lexicon("ornithology")), LinkFeatures()

    def relevance(path, *, is_seed=False):
        page = fetch(MAGAZINE.routes[path], path, is_seed=is_seed, lexicon=learner.lexicon)
        return learner.learn([page], features)[0].relevance

    birds, trains = MAGAZINE.paths["birds"], MAGAZINE.paths["trains"]
    assert relevance("/", is_seed=True) < 0.5
    assert all(relevance(path, is_seed=True) > 0.5 for path in birds[:2])
    assert relevance(trains[0]) < 0.5 < relevance(birds[2])


def test_with_one_page_to_go_by_a_page_that_only_mentions_the_topic_is_not_relevant():
    learner, features = Learner(Lexicon("bird")), LinkFeatures()
    learner.learn([fetch(about("birds", prose("money", 20)), is_seed=True)], features)
    pages = [fetch(about("money", prose("birds", 8)), "/1"), fetch(about("birds"), "/2")]
    mention, sample = learner.learn(pages, features)
    assert mention.relevance < 0.5 < sample.relevance


def test_examples_outlast_the_recent_pages_and_reach_other_workers(db, monkeypatch):
    monkeypatch.setattr(statistics_module, "RECENT_PAGES", 5)
    monkeypatch.setattr(storage_module, "RECENT_PAGES", 5)
    pages = {p: fetch(html, p, lexicon=Lexicon("")) for p, html in MAGAZINE.routes.items()}
    birds, trains = MAGAZINE.paths["birds"], MAGAZINE.paths["trains"]
    first = TopicStrategy(db, "")
    first.score_pages(
        [replace(pages[path], label=path in birds) for path in birds[:3] + trains[:2]]
    )
    first.score_pages([pages[path] for path in MAGAZINE.paths["money"]])
    second = TopicStrategy(db, "")
    bird, train = second.score_pages([pages[birds[3]], pages[trains[2]]])
    assert train.relevance < 0.5 < bird.relevance
    assert len(second._learner.stats.counterexamples) == 2


LINKS = [f"<a href='{href}'>" for href in ("/x", "/y", "/1", "//other.test/", "http://[", "")]
PIECES = st.sampled_from([*LINKS, "</a>", "<nav>", "<p>", "<li>", " bird "]) | st.text(max_size=5)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(PIECES).map("".join), min_size=1, max_size=3))
def test_exactly_the_unfetched_links_in_scope_get_a_score_that_survives_packing(htmls):
    pages = [fetch(html, f"/{number}") for number, html in enumerate(htmls)]
    learner, features, restored = Learner(Lexicon("bird")), LinkFeatures(), Learner(Lexicon("bird"))
    for number, example in enumerate(learner.learn(pages, features), 1):
        restored.stats.add(number, TrainingPage.unpack(example.pack()))
    keys, records = features.unfetched()
    linked = {key for page in pages for key in page.links.values()}
    assert set(keys) == linked - {page.key for page in pages}
    scores = learner.score_links(records)
    assert np.isfinite(scores).all()
    assert np.array_equal(scores, restored.score_links(LinkFeatures(features.pack(keys)).records))


def test_pages_leave_the_same_links_behind_together_as_one_by_one():
    links = '<a href="/x">{}</a> near <a href="/y">see</a> <a href="/x">more</a>'
    subjects = ["birds", "money", "trains"] * 3  # more parents than a record has slots for
    pages = [
        fetch(about(subject, links.format(prose(subject, 1 + n))), f"/{n}")
        for n, subject in enumerate(subjects)
    ]
    learner, together, apart = Learner(Lexicon("bird")), LinkFeatures(), LinkFeatures()
    examples = learner.learn(pages, together)
    for page, example in zip(pages, examples, strict=True):
        apart.add_urls([(page.url, page.key), *page.links.items()], learner.lexicon, "en")
        apart.records["relevance"][apart.rows([page.key])] = example.relevance
        apart.add_links([page], [example], learner.stats)
    assert set(together.unfetched()[1]["parents"]) == {9}
    for name in LINK_RECORD.names:
        assert together.records[name] == pytest.approx(apart.records[name], rel=1e-5, nan_ok=True)


def test_a_crawl_in_another_language_never_loads_the_embeddings(db, monkeypatch):
    monkeypatch.delattr("sitevec.crawler.focus.topic.embeddings._table")
    page = fetch(article("Vögel", '<a href="/nest">Das Nest</a>', "de"))
    assert TopicStrategy(db, "Vogel").score_pages([page])


def test_a_signal_gains_weight_when_it_predicts_relevance_and_loses_it_when_it_misleads():
    (example,) = Learner(Lexicon("bird")).learn([fetch(about("birds"))], LinkFeatures())
    signals = np.random.default_rng(0).normal(size=(200, 3))
    examples = [
        replace(example, log_odds=4 * (good - bad), link_signals=np.array([1, good, bad, noise]))
        for good, bad, noise in signals
    ]
    _, good, bad, noise = adapt(np.array([0, 0.1, 0.1, 0.1]), np.ones(4), examples)
    assert bad < 0 < noise < 0.2 < good


def test_an_example_survives_packing():
    (example,) = Learner(Lexicon("bird")).learn([fetch(about("birds"))], LinkFeatures())
    for name, value in vars(TrainingPage.unpack(example.pack())).items():
        assert np.array_equal(value, getattr(example, name))


def test_state_is_bounded_and_the_same_in_every_worker(db, monkeypatch):
    monkeypatch.setattr(statistics_module, "RECENT_PAGES", 5)
    monkeypatch.setattr(statistics_module, "_PINNED_PAGES", 3)
    monkeypatch.setattr(storage_module, "RECENT_PAGES", 5)
    workers = [TopicStrategy(db, "bird"), TopicStrategy(db, "bird")]
    for number, (path, html) in enumerate(MAGAZINE.routes.items()):
        workers[number % 2].score_pages([fetch(html, path)])
    workers.append(TopicStrategy(db, "bird"))
    for worker in workers:
        worker.score_urls({})

    kept = [number for (number,) in db.rows("SELECT id FROM topic_lessons ORDER BY id")]
    assert kept == [5, 6, 7, 40, 41, 42, 43, 44]  # the first three on birds, and the latest five
    assert db.rows("SELECT DISTINCT length(lead) FROM topic_leads") == [(LINK_RECORD.itemsize,)]
    codes = np.arange(CODES, dtype=np.uint32)
    first, *others = (worker._learner.stats.words(codes).log_ratio() for worker in workers)
    assert first.any()
    assert all(np.allclose(first, other) for other in others)


def test_a_page_rescores_a_bounded_part_of_the_queue_but_no_seed(db):
    strategy = TopicStrategy(db, "bird")
    links = {f"{ORIGIN}/{number}": number for number in range(1, 5001)}
    strategy.score_urls(links)
    db.execute_many(
        "INSERT INTO frontier (key, url, host, state, rank, depth, seed, network)"
        " VALUES (?, ?, 'site.test', 0, ?, 0, 0, 0)",
        [(key, url, -2 if key == 1 else -0.9) for url, key in links.items()],
    )
    strategy.score_pages([fetch(about("birds"))])
    strategy.rerank()
    assert 100 < db.value("SELECT count(*) FROM frontier WHERE rank > -0.9") < 1000
    assert db.value("SELECT rank FROM frontier WHERE key = 1") == -2


@pytest.mark.parametrize(
    ("topic", "text", "language"),
    [("м’ясо", "м'ясо", "uk"), ("القارب", "الْقَارِبُ", "ar"), ("ışık", "IŞIK", "tr"), ("IŞIK", "ışık", "tr")],
)  # fmt: skip
@pytest.mark.parametrize("times", [1, 1000])
def test_a_topic_word_matches_however_it_is_spelled(topic, text, language, times):
    codes, _ = Lexicon(topic).encode_all([f"{text} " * times], language)
    assert is_topical(codes).tolist() == [True] * times
