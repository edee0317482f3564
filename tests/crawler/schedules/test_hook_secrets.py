import pytest

from sitevec.crawler.schedules.checks import expand, spells_out_secret

SECRETS = """curl -H "Authorization: Bearer abc" https://a.test/
curl -H 'Authorization: abc' https://a.test/
curl -H "X-Api-Key: abc" https://a.test/
curl -u ann:abc https://a.test/
curl https://a.test/in?token=abc
curl -d '{"password": "abc"}' https://a.test/
curl https://a.test/services/T01/B02/abc
curl https://a.test/api/webhooks/123/abc
curl https://a.test/bot123456:abc/sendMessage
curl https://a.test/ping/0b9c1e52-7a41-4c0e-9f55-2f3b7c6d8e90
API_TOKEN=abc ./notify
notify xy_4fJ8kLm2Qw9zXc7Vb1Nn5Rt3
ftp://ann:abc@a.test/items.jsonl"""
HARMLESS = """curl -H "Authorization: Bearer ${TOKEN}" "$URL"
curl -H "Authorization: token $(cat token.txt)" https://a.test:8443/in
curl -H "Authorization: $AUTH" -u "ann:$PASSWORD" https://a.test/in?token=${TOKEN}
curl https://a.test/api/webhooks/123/${TOKEN}
notify --token-file /etc/token --password "$PASSWORD"
cat >> /srv/4fJ8kLm2Qw9zXc7Vb1Nn5Rt3/changes.jsonl
grep -i password | mail -s "Password page changed" ann@a.test
ftp://ann:${PASSWORD}@a.test/items-2026-01-01.jsonl"""


@pytest.mark.parametrize("text", SECRETS.splitlines())
def test_a_secret_is_noticed(text):
    assert spells_out_secret(text)


@pytest.mark.parametrize("text", HARMLESS.splitlines())
def test_a_variable_or_a_file_is_no_secret(text):
    assert not spells_out_secret(text)


def test_only_a_login_is_escaped(monkeypatch):
    monkeypatch.setenv("A", "x/y")
    assert expand("ftp://ann:${A}@a.test/${A}.csv") == "ftp://ann:x%2Fy@a.test/x/y.csv"
