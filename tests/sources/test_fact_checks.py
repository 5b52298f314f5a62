import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from mmic.dataset.stored import fact_checks
from mmic.errors import MmicError
from mmic.project import Project
from mmic.settings import Layout
from mmic.sources import google
from mmic.sources.ratings import meaning_of
from mmic.sources.reading import read_labelled
from tests.making import write_rows

URL, KEY = "https://checks.example.org/fares", "a-secret-key"
REVIEW = {
    "@type": "ClaimReview",
    "url": URL,
    "claimReviewed": "Fares &amp; fees double",
    "author": {"@type": "Organization", "name": "Checks"},
    "reviewRating": {"ratingValue": 5, "alternateName": "False"},
}
MICRODATA = f"""<div itemscope itemtype="https://schema.org/ClaimReview">
<link itemprop="url" href="{URL}"><p itemprop="claimReviewed">Fares &amp; fees double</p>
<div itemprop="author" itemscope itemtype="https://schema.org/Organization">
<b itemprop="name">Checks</b></div>
<div itemprop="reviewRating" itemscope><i itemprop="alternateName">False</i></div></div>"""


def claim(text):
    review = {"url": URL, "publisher": {"name": "Checks"}, "textualRating": "False"}
    return {"text": text, "claimReview": [review]}


FILES = {
    "graph.html": f'<script type="application/ld+json">{json.dumps({"@graph": [REVIEW]})}</script>',
    "microdata.html": MICRODATA,
    "feed.json": json.dumps({"dataFeedElement": [{"item": [REVIEW, REVIEW]}]}),
    "api.json": json.dumps({"claims": [claim("Fares & fees double")]}),
    "table.csv": f"id,claim,rating,url,publisher\n1,Fares & fees double,False,{URL},Checks",
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_fact_check(tmp_path, name):
    (tmp_path / name).write_text(FILES[name])
    (check,) = read_labelled(tmp_path / name, "fact-checks", Layout()).to_dict("records")
    assert (check["text"], check["platform"]) == ("Fares & fees double", "Checks")
    assert json.loads(check["details"]) == {"rating": "False", "url": URL}


def test_a_page_without_markup_is_refused_alone_and_passed_over_in_a_folder(tmp_path):
    (tmp_path / "plain.html").write_text("<p>No markup")
    with pytest.raises(MmicError, match="no ClaimReview"):
        read_labelled(tmp_path / "plain.html", "fact-checks", Layout())
    (tmp_path / "marked.html").write_text(MICRODATA)
    assert len(read_labelled(tmp_path, "fact-checks", Layout())) == 1


def test_real_publishers_pages_are_read(real_data):
    checks = read_labelled(real_data / "claimreview", "fact-checks", Layout())
    assert len(checks) == 13 and checks["date"].notna().all()
    assert {"AFP", "africacheck.org", "Aos Fatos"} <= set(checks["platform"])


@pytest.mark.parametrize(
    ("rating", "meaning"),
    [
        ("FALSO: o vídeo é antigo", "false"),
        ("Correct", "true"),
        ("Mostly false", "mixed"),
        *((word, "unknown") for word in ["Unproven", "1", "", "True?", "Not false", "證據不足"]),
    ],
)
def test_a_rating_is_never_guessed(rating, meaning):
    assert meaning_of(rating) == meaning


def test_they_accumulate_can_be_removed_and_are_no_posts(mmic, tmp_path):
    for id in "ab":
        mmic("add", "fact-checks", write_rows(tmp_path / f"{id}.csv", [{"id": id, "claim": "x"}]))
    assert list(fact_checks(Project.find())["id"]) == ["a", "b"] and not Project.find().sources
    mmic("remove", "fact-checks", "a")
    assert list(fact_checks(Project.find())["id"]) == ["b"]


class Api(BaseHTTPRequestHandler):
    """Three pages of one claim each. The query "greedy" uses up the quota after the first."""

    def do_GET(self):
        asked = {name: values[0] for name, values in parse_qs(urlsplit(self.path).query).items()}
        page, key = int(asked.get("pageToken", 0)), self.headers["X-Goog-Api-Key"]
        status, body = 200, {"claims": [claim(f"Claim {page}")]}
        body |= {"nextPageToken": str(page + 1)} if page < 2 else {}
        if key != KEY or key in self.path:
            status, body = 400, {"error": {"code": 400, "message": f"API key not valid: {key}"}}
        elif page and asked["query"] == "greedy":
            status, body = 429, {"error": {"code": 429, "status": "RESOURCE_EXHAUSTED"}}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def api(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as server:
        monkeypatch.setattr(google, "ADDRESS", f"http://127.0.0.1:{server.server_port}/search")
        monkeypatch.setenv(google.KEY, KEY)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield
        server.shutdown()


def test_a_download_keeps_what_came_before_the_quota_ran_out_and_reads_every_page(api, mmic):
    with pytest.raises(MmicError, match="quota"):
        mmic("download", "fact-checks", "--query", "greedy")
    assert len(fact_checks(Project.find())) == 1
    assert "2 new fact-checks" in mmic("download", "fact-checks", "--query", "fares")


def test_a_wrong_key_is_named_but_not_shown(api, monkeypatch):
    monkeypatch.setenv(google.KEY, "a-wrong-key")
    with pytest.raises(MmicError, match=r"API key not valid: …$"):
        list(google.search_claims("fares", None, None))
