import pytest
from fastapi.testclient import TestClient

from mmic.desk import accounts, guard
from mmic.desk.app import routes
from mmic.errors import MmicError
from mmic.project import Project

MARKUP = '<img src=x onerror="alert(1)"> some words'


def test_every_page_needs_a_sign_in_and_every_form_its_token(desk):
    reviewer = desk([{"id": MARKUP, "text": MARKUP, "platform": MARKUP}])
    stranger = TestClient(reviewer.app, "http://127.0.0.1", follow_redirects=False)
    for route in (route for route in routes.routes if route.path != guard.SIGN_IN):
        (method,) = route.methods
        assert stranger.request(method, route.path).headers["location"] == guard.SIGN_IN
        if method == "POST":
            assert reviewer.post(route.path, data={"csrf": "guessed"}).status_code == 403

    card = reviewer.card("words") | {"verdict": "false", "csrf": reviewer.csrf}
    assert reviewer.post("/rule", data=card, headers={"origin": "http://x.test"}).status_code == 403
    assert reviewer.get("/", headers={"host": "x.test"}).status_code == 400
    assert reviewer.submit("/rule", **card, link="javascript:alert(1)").status_code == 400
    assert reviewer.submit("/rule", **card, note="x" * guard.FORM_BYTES).status_code == 413
    assert reviewer.get("/files/abc@crop0_0_9_9").status_code == 404
    pages = [
        reviewer.get("/", params={"words": MARKUP}),
        reviewer.submit("/rule", **card, note=MARKUP),
    ]
    for page in [*pages, reviewer.get("/history"), reviewer.submit("/check", text=MARKUP)]:
        assert "<img src=x" not in page.text and "&lt;img src=x" in page.text
        assert "default-src 'none'" in page.headers["content-security-policy"]

    cookie = dict(reviewer.cookies)
    reviewer.submit("/sign-out")
    stranger.cookies = cookie
    assert stranger.get("/").status_code == 303


@pytest.mark.parametrize("name", ["Ayanda", "nobody"])
def test_guessing_is_slowed_and_gives_no_name_away(desk, name):
    project = Project.find()
    accounts.add_reviewer(project, "Ayanda", "correct horse")
    for _ in range(accounts.FREE_GUESSES):
        with pytest.raises(MmicError, match="name or the password is wrong"):
            accounts.sign_in(project, name, "guess")
    with pytest.raises(MmicError, match="Try again in"):
        accounts.sign_in(project, name.upper(), "correct horse")
    assert b"correct horse" not in project.desk.read_bytes()
