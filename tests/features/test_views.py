import copy
import dataclasses
import pickle
import subprocess
import sys

from sitevec.features import extract

PAGE = "<meta name=author content='Ann Lee'><h1>Otters</h1><ul><li>fish</ul>"
URL = "https://a.example/"


def test_features_pickle_and_compare_without_their_views():
    features = extract(PAGE, URL, "off")
    fields = dataclasses.asdict(features)
    for same in (features, copy.copy(features), pickle.loads(pickle.dumps(features))):
        assert (same.markdown, same.metadata["author"]) == ("# Otters\n\n- fish", "Ann Lee")
        assert same == extract(f"{PAGE}<!-- another source -->", URL, "off")
        assert vars(same).keys() == fields.keys()


def test_features_pickle_though_a_group_is_a_lambda():
    features = extract(PAGE, URL, custom_groups={"mine": lambda page: ["x"]})
    assert pickle.loads(pickle.dumps(features)) == features


def test_views_cost_nothing_until_they_are_asked_for():
    program = (
        "import sys; from sitevec.features import extract; extract('<p>a', 'http://a.example/')\n"
        "print([name for name in sys.modules if name.endswith(('babel', '.markdown'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
