import pandas as pd
import pytest

from mmic.errors import MmicError
from mmic.media.text import clean_text, searchable, wording
from mmic.settings import Layout
from mmic.sources.formats.chat import MEDIA_OMITTED
from mmic.sources.paths import MISSING
from mmic.sources.reading import read_labelled, read_unlabelled

LRM = "\u200e"
ANDROID = "20/05/2026, 08:00 -"
IPHONE = "[20/05/2026, 08:00:00]"
CLAIM = "The bridge on the main road has collapsed, so stay at home"


@pytest.fixture
def read_chat(tmp_path_factory):
    def read_lines(*lines):
        path = tmp_path_factory.mktemp("export") / "chat.txt"
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        (path.parent / "0007-photo.jpg").touch()
        posts = read_labelled(path, "whatsapp", Layout())
        unlabelled = read_unlabelled(path, [("table", Layout())])
        assert list(unlabelled["notes"]) == list(posts["notes"])
        assert set(unlabelled["given"][0]) == {"id", "image", "date", "platform", "label"}
        return posts

    return read_lines


@pytest.mark.parametrize(
    ("sender", "text"),
    [
        ("NSFAS", "NSFAS has closed applications"),
        ("Department of Labour", "The Department of Labour pays every worker"),
        ("Karoo Municipality", "Karoo Municipality is bankrupt"),
        ("RTMC", "RTMC cancels all fines"),
        ("MetroMayor", "@MetroMayor was arrested"),
        ("Lerato", "@TransportChief was arrested"),
        ("Mom", "Mom says that garlic cures it"),
        ("Hope", "Hope this reaches you in time"),
        ("Hope", "A tanker sank off the Cape of Good Hope"),
        ("May", "Fares double on 1 May"),
        ("Eskom", "Ask @\u2068Eskom\u2069"),
    ],
)
def test_public_names_and_common_words_are_kept(read_chat, sender, text):
    posts = read_chat(f"{ANDROID} {sender}: {text}")
    assert list(posts["text"]) == [text.replace("\u2068", "").replace("\u2069", "")]


@pytest.mark.parametrize(
    ("sender", "private_text"),
    [
        ("LERATO", "LERATO"),
        ("PIET NEL", "PIET NEL"),
        ("Sarah Ward", "Sarah Ward"),
        ("Lerato Eskom", "Lerato Eskom"),
        ("Hope", "Hope"),
        ("~\u202fLerato", "@Lerato"),
        ("Piet Nel", "@piet_nel"),
        ("Lerato", "@\u2068Piet\u2069"),
        ("+27 71 555 0199", "071 555 0199"),
    ],
)
def test_private_senders_are_replaced_by_a_marker(read_chat, sender, private_text):
    posts = read_chat(f"{ANDROID} {sender}: {private_text} saw the fire")
    assert list(posts["text"]) == ["[redacted] saw the fire"]


@pytest.mark.parametrize("normalize", [clean_text, searchable, wording])
def test_the_marker_is_not_a_token(normalize):
    assert normalize("Ask [redacted] about it") == normalize("Ask about it")


def test_a_sender_of_only_media_is_redacted(read_chat):
    posts = read_chat(f"{ANDROID} Piet: <Media omitted>", f"{ANDROID} Lerato: Piet filmed it")
    assert list(posts["text"]) == ["[redacted] filmed it"]


@pytest.mark.parametrize(
    ("timestamp", "hour"),
    [
        ("20/05/2026, 12:10 matin", 0),
        ("20/05/2026, 12:10 midi", 12),
        ("20/05/2026 à 4:10 de l'après-midi", 16),
        ("20/05/2026 1:10 de la madrugada", 1),
        ("20/05/2026 8:10 da noite", 20),
        ("2026/05/20 3:10 in die middag", 15),
        ("2026/05/20 11:10 ebusuku", 23),
        ("2026/05/20 1:10 ebusuku", 1),
        ("20.05.26, 12:10 Uhr", 12),
        ("20.05.26, 1:10 mittags", 13),
        ("20.05.2026 ÖS 3:10", 15),
        ("20.05.26 г., 15:10 ч.", 15),
        ("20/5/26, शाम 5:10", 17),
        ("2026. 5. 20. 오후 3:10", 15),
        ("2026年5月20日 凌晨2:10", 2),
        ("2026-05-20, 15 h 10", 15),
    ],
)
def test_day_periods_determine_the_hour(read_chat, timestamp, hour):
    posts = read_chat(f"{timestamp} - Lerato: First", f"{timestamp} - Piet: Second")
    assert list(posts["text"]) == ["First", "Second"]
    assert set(posts["date"]) == {pd.Timestamp(f"2026-05-20 {hour}:10+02:00")}


@pytest.mark.parametrize(
    "header",
    [
        "20/05/2026, 3:10 zorblat - Piet",
        "20/05/2026, 15:10 UTC+2 - Piet",
        "20 May 2026, 15:10 - Lerato",
        "20/05/2026, 15:10 Lerato",
        "31/02/2026, 15:10 - Piet",
        "20/05/2569, 15:10 - Piet",
    ],
)
def test_an_ambiguous_header_is_refused_with_its_line_number(read_chat, header):
    with pytest.raises(MmicError, match="line 3:") as error:
        read_chat(f"{ANDROID} Lerato: First", "continued", f"{header}: Second")
    assert "Piet" not in str(error.value)
    assert "Lerato" not in str(error.value)


@pytest.mark.parametrize(
    "line",
    [
        "21/05/2026 10:00 sharp - town hall",
        "10:00 - RTMC: speech",
        "From 10:00 1/6/26 - Venue: hall",
    ],
)
def test_a_typed_schedule_continues_its_message(read_chat, line):
    assert list(read_chat(f"{ANDROID} RTMC: Agenda", line)["text"]) == [f"Agenda\n{line}"]


@pytest.mark.parametrize("header", ["[19/05, 21:10]", "[21:10, 19/05/2026]", IPHONE])
def test_pasted_headers_are_removed(read_chat, header):
    posts = read_chat(f"{ANDROID} Lerato: Look", f"{header} Piet Nel: {CLAIM}")
    assert list(posts["text"]) == [f"Look\n{CLAIM}"]


@pytest.mark.parametrize("title", ["Oak Street", "Oak Street: East"])
def test_iphone_notices_are_skipped_and_the_title_is_kept(read_chat, title):
    posts = read_chat(
        f"{IPHONE} {title}: {LRM}Les messages sont chiffrés de bout en bout dans cette discussion.",
        f"{IPHONE} {title}: {LRM}Zanele Dube a ajouté Anna Botha et Karabo Sithole au groupe",
        f"{IPHONE} Piet Nel: {LRM}Zanele Dube hat Piet Nel und Anna Botha zur Gruppe hinzugefügt",
        f"{IPHONE} Lerato: {LRM}Appel vocal manqué, {LRM}Appuyez ici pour rappeler ce contact",
        f"{IPHONE} Lerato: {LRM}Ce message a été supprimé.",
        f"{IPHONE} Lerato: {title} has no water, says Piet Nel",
    )
    assert list(posts["text"]) == [f"{title} has no water, says [redacted]"]


def test_the_other_person_of_a_private_iphone_chat_is_not_a_title(read_chat):
    posts = read_chat(
        f"{IPHONE} Piet Nel: {LRM}Messages are end-to-end encrypted.",
        f"{IPHONE} Piet Nel: This is Piet Nel",
    )
    assert list(posts["text"]) == ["This is [redacted]"]


@pytest.mark.parametrize("header", [ANDROID, IPHONE])
@pytest.mark.parametrize(
    "text",
    [
        "Missed the call earlier. The clinic has closed",
        "Missed voice call from the bank is a scam",
        "Location: Polokwane",
        "grants.example.org (official site)",
        f"{LRM}The minister has left the country and removed all the money",
    ],
)
def test_a_message_that_resembles_a_notice_is_a_post(read_chat, header, text):
    posts = read_chat(f"{header} Lerato: Hello", f"{header} Lerato: {text}")
    assert list(posts["text"]) == ["Hello", text.lstrip(LRM)]
    assert list(posts["notes"]) == ["", ""]


def test_android_notices_are_skipped(read_chat):
    posts = read_chat(
        f"{ANDROID} Piet a remplacé le sujet par « Infos: quartier »",
        f"{ANDROID} Piet: Missed voice call",
        f"{ANDROID} Piet: This message was deleted",
        f'{ANDROID} Piet "Spike" Nel: {CLAIM}',
        f"{ANDROID} ",
    )
    assert list(posts["text"]) == [CLAIM]


@pytest.mark.parametrize(
    "line",
    [
        f"{ANDROID} Piet: <Media omitted>\n{CLAIM}",
        f"{ANDROID} Piet: <Médias omis>\n{CLAIM}",
        f"{ANDROID} Piet: {CLAIM} <Media omitted>",
        f"{IPHONE} Piet: image omitted\n{CLAIM}",
        f"{LRM}{IPHONE} Piet: {CLAIM} {LRM}video omitted",
        f"{LRM}{IPHONE} Piet: {CLAIM} {LRM}Bild weggelassen",
        f"{LRM}{IPHONE} Piet: {LRM}image absente\n{CLAIM}",
        f"{LRM}{IPHONE} Piet: memo.pdf • {LRM}2 pages {LRM}document omitted\n{CLAIM}",
    ],
)
def test_a_caption_without_its_media_has_a_note(read_chat, line):
    posts = read_chat(line)
    assert list(posts["text"]) == [CLAIM]
    assert list(posts["notes"]) == [MEDIA_OMITTED]


@pytest.mark.parametrize(
    "template",
    [
        f"{LRM}{IPHONE} Piet: {CLAIM} {LRM}< pièce jointe\xa0: {{}} >",
        f"{LRM}{IPHONE} Piet: {CLAIM} {LRM}<附件：{{}}>",
        f"{LRM}{IPHONE} Piet: {CLAIM} {LRM}<{{}} eingefügt>",
        f"{ANDROID} Piet: {LRM}{{}} (fichier joint)\n{CLAIM}",
        f"{ANDROID} Piet: {{}} (फ़ाइल अटैच की गई)\n{CLAIM}",
    ],
)
def test_attachment_markers_are_read_in_any_language(read_chat, template):
    posts = read_chat(template.format("0007-photo.jpg"), template.format("absent.jpg"))
    assert list(posts["text"]) == [CLAIM, CLAIM]
    assert [path.name for path in posts["images"][0]] == ["0007-photo.jpg"]
    assert list(posts["notes"]) == ["", f"{MISSING} (absent.jpg)"]


@pytest.mark.parametrize(
    ("sender", "text", "expected"),
    [
        ("Lindiwe Moyo 🌻", "Lindiwe Moyo saw it", "[redacted] saw it"),
        ("Sean O'Brien", "Sean O’Brien’s cousin saw it", "[redacted]’s cousin saw it"),
        ("Greta Voß", "GRETA VOSS lügt", "[redacted] lügt"),
        ("李小龍", "我是李小龍水有毒", "我是[redacted]水有毒"),
        ("박지성", "박지성이 말했다", "[redacted]이 말했다"),
    ],
)
def test_a_name_is_redacted_in_its_usual_spellings(read_chat, sender, text, expected):
    assert list(read_chat(f"{ANDROID} {sender}: {text}")["text"]) == [expected]


def test_a_timetable_inside_a_message_is_refused_until_it_is_marked(read_chat):
    first_line = f"{ANDROID} Ann Bee: Clinic notice"
    timetable = ["27/05/2026, 08:00 - Soweto: closed", "28/05/2026, 08:00 - Tembisa is open"]
    last_line = "20/05/2026, 09:05 - Cy Dee: Is that true"
    with pytest.raises(MmicError, match=r"line 2: .*part of the message above"):
        read_chat(first_line, *timetable, last_line)
    texts = read_chat(first_line, *(f"- {line}" for line in timetable), last_line)["text"]
    assert len(texts) == 2
    assert "Soweto" in texts[0]
    assert "Tembisa" in texts[0]


def test_a_message_that_was_delivered_days_late_is_read(read_chat):
    days = {"20": "Ann Bee", "27": "Bo Cele", "21": "Cy Dee", "28": "Ann Bee"}
    lines = [f"{day}/05/2026, 08:00 - {sender}: {CLAIM}" for day, sender in days.items()]
    assert len(read_chat(*lines)) == 4
