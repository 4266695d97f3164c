"""What comes back from a lent login. Every login here is made up."""

import base64
import json
import os
import stat

import pytest
from support.agents import write

from loopwright.agents import codex, opencode
from loopwright.agents.claude import login as claude


def jwt(subject, expires):
    claims = json.dumps({"sub": subject, "exp": expires}).encode()
    return f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.dummy"


LOGINS = {
    "claude": (
        claude.loan,
        {"accessToken": "a" * 40, "refreshToken": "r" * 40, "expiresAt": 1},
        {"accessToken": "b" * 40, "refreshToken": "s" * 40, "expiresAt": 2},
        [{"refreshToken": "test"}, {"accessToken": "a" * 40}, {"expiresAt": 1}, {"accessToken": "no token " * 5}],
    ),
    "codex": (
        codex._loan,
        {"id_token": jwt("me", 1), "access_token": jwt("me", 1), "refresh_token": "r" * 40, "account_id": "mine"},
        {"id_token": jwt("me", 2), "access_token": jwt("me", 2), "refresh_token": "s" * 40},
        [{"id_token": jwt("you", 2)}, {"access_token": "b" * 50}, {"access_token": jwt("me", 0)}, {"account_id": "x"}],
    ),
    "opencode": (
        lambda folder: opencode._loan(folder, "openai"),
        {"access": "a" * 40, "refresh": "r" * 40, "expires": 1, "accountId": "mine"},
        {"access": "b" * 40, "expires": 2},
        [{"refresh": "s" * 4000}, {"expires": 1}, {"accountId": "x"}],
    ),
}


@pytest.mark.parametrize("agent", LOGINS)
def test_only_a_plausible_refresh_comes_back_and_what_it_replaces_is_kept(user, monkeypatch, agent):
    monkeypatch.setattr("os.environ", {name: user.env[name] for name in ("HOME", "LOOPWRIGHT_HOME")})
    loan_in, old, refresh, faults = LOGINS[agent]
    loan, kept = loan_in(user.root / "call"), user.state / "logins"
    write(loan.theirs, {loan.section: old, "other": "not lent"})
    loan.copy.parent.mkdir(parents=True)
    loan.lend()

    def after(changes):
        write(loan.copy, {loan.section: old | changes})
        loan.share_refreshes()
        return json.loads(loan.theirs.read_text())[loan.section]

    assert [fault for fault in faults if after(refresh | fault) != old] == []

    write(kept / "ancient", "{}")
    os.utime(kept / "ancient", (0, 0))
    again = {name: value + 1 if name == loan.expiry else value for name, value in refresh.items()}
    again[loan.tokens[0]] += "x"
    assert after(refresh) == old | refresh and after(again) == old | again
    saved = [json.loads(file.read_text()) for file in kept.iterdir()]
    assert len(saved) == 2 and {loan.section: old} in saved and {loan.section: old | refresh} in saved
    assert {stat.S_IMODE(file.stat().st_mode) for file in kept.iterdir()} == {0o600}
