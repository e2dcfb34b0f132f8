"""Keys and OAuth for MCP servers. The conformance suite has the rest of the flow."""

import json
import subprocess
import urllib.error
from urllib.parse import parse_qsl, urlsplit

import pytest

from mcp_kit import configure, log_in, logging_in, site, use, visit
from scripted_model import say
from servers import listener

PEEK = use("peek")
KEY = {"headers": {"Authorization": "Bearer ${STORED}"}}


@pytest.fixture
def place(t):
    with site(needs_login=True) as found:
        configure(t, s=found.entry)
        yield found


def test_a_login_is_kept_hidden_renewed_and_revoked(t, place):
    assert "rein mcp login s" in t.results(PEEK)[0]
    assert "needs login" in t.cli("mcp list", "--check").exits(1).stdout
    log_in(t).exits(0)
    assert (place.asked["scope"], place.asked["resource"]) == ("use", place.entry["url"])
    issued = [*place.tokens, *place.refresh_tokens]
    echo = use("give", content=[{"type": "text", "text": " ".join(issued)}])
    assert t.results(echo) == ["[secret hidden by rein] [secret hidden by rein]"]
    holders = [
        p.name for p in t.home.rglob("*") if p.is_file() and issued[0].encode() in p.read_bytes()
    ]
    assert holders == ["credentials.json"]

    for _ in range(2):
        place.tokens.clear()
        assert t.results(PEEK) == ["Did peek."]
    assert place.grants == ["authorization_code", "refresh_token", "refresh_token"]
    assert "Logged out" in t.cli("mcp logout", "s").exits(0).stdout
    assert not place.tokens and not place.refresh_tokens
    assert json.loads((t.home / ".rein/credentials.json").read_text())["values"] == {}


def test_a_token_is_renewed_before_it_expires(t, place):
    place.lifetime = 1
    log_in(t).exits(0)
    assert "refresh_token" in place.grants


def test_reins_that_run_together_renew_a_token_once(t, place):
    log_in(t).exits(0)
    place.tokens.clear()
    with t.running([PEEK, say("Done.")]) as one, t.running([PEEK, say("Done.")]) as two:
        assert one.wait().results == two.wait().results == ["Did peek."]
    assert place.grants.count("refresh_token") == 1


def test_a_running_session_takes_up_a_login(t, place):
    def script(step, _):
        if step == 1:
            log_in(t).exits(0)
        if step == 2:
            place.tokens.clear()
            place.refresh_tokens.clear()
        return [PEEK, PEEK, PEEK, say("Done.")][step]

    before, during, after = t.run(script).exits(0).results
    assert "rein mcp login s" in before and during == "Did peek." and "rein mcp login s" in after


def test_only_the_right_state_ends_a_login_and_it_may_be_pasted(t, place):
    with logging_in(t, stdin=subprocess.PIPE) as (run, address):
        place.asked = dict(parse_qsl(urlsplit(address).query))
        back = place.asked["redirect_uri"]
        with pytest.raises(urllib.error.HTTPError, match="400"):
            visit(f"{back}?code=other&state=wrong")
        assert not place.grants
        with run.process.stdin as keyboard:
            keyboard.write(f"{back}?code=code&state={place.asked['state']}\n".encode())
        run.wait().exits(0)
    assert t.results(PEEK) == ["Did peek."]


@pytest.mark.parametrize(
    ("metadata", "words"),
    [
        ({"authorization_endpoint": "javascript:x"}, "no public https address"),
        ({"code_challenge_methods_supported": ["plain"]}, "PKCE"),
        ({"registration_endpoint": None}, "clientId"),
    ],
)
def test_an_unfit_issuer_is_named(t, place, metadata, words):
    place.metadata = metadata
    assert words in log_in(t).exits(1).stderr and not place.grants


def test_a_stored_key_is_sent_and_a_wrong_one_is_named(t, place):
    configure(t, s=place.entry | KEY)
    assert "rein login STORED" in t.results(PEEK)[0]
    t.run([], "STORED", command="login", task=None, piped="dummy-key-of-the-test").exits(0)
    assert "refused the key" in t.results(PEEK)[0]
    place.tokens.add("dummy-key-of-the-test")
    assert t.results(PEEK) == ["Did peek."]


def test_no_key_or_token_follows_a_redirect_to_another_host(t, place):
    log_in(t).exits(0)
    place.tokens.clear()
    with listener() as (other, hits):
        place.redirects = {"/token": f"http://{other}/token"}
        assert "redirects to" in t.results(PEEK)[0]
        t.env["STORED"] = "dummy-key-of-the-test"
        place.tokens.add(t.env["STORED"])
        configure(t, s={"url": f"{place.origin}/old"} | KEY)
        place.redirects = {"/old": f"http://{other}/mcp"}
        assert "redirects to" in t.results(PEEK)[0]
    assert not hits
    place.redirects = {"/old": "/mcp"}
    assert t.results(PEEK) == ["Did peek."]
