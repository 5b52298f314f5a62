"""Voice notes, videos, documents and awkward screenshots, from their bytes to a post's words."""

import io

import numpy as np
import pytest
from PIL import Image

from mmic.dataset.demo.drawing import screenshot
from mmic.features import speech
from mmic.inference.matcher import Matcher
from mmic.media import pdf, recordings
from mmic.media.images import UnusablePicture, load_picture
from mmic.media.text import clean_text
from tests.making import batches, claims, encoded, notice, photograph, posts_of
from tests.recording import RATE, recording, spoken, without_speech

CLAIM = "Tap water in the northern suburbs is poisoned"


def decoded(*attachments):
    return Matcher(None).decode(posts_of([{"images": [each]} for each in attachments]))


@pytest.fixture(scope="module")
def voice():
    return spoken(CLAIM + ".")


@pytest.mark.parametrize(
    ("format", "codec", "rate"),
    [
        ("ogg", "libopus", 16_000),
        ("ipod", "aac", 16_000),
        ("mp3", "libmp3lame", 16_000),
        ("wav", "pcm_s16le", 44_100),
        ("mov", "aac", 16_000),
        ("3gp", "aac", 16_000),
        ("webm", "libopus", 48_000),
    ],
)
def test_every_format_gives_the_same_sound(voice, format, codec, rate):
    data = recording(voice, format=format, codec=codec, rate=rate)
    assert recordings.check_recording(data).startswith("audio/")
    sound = recordings.sound(data)
    assert len(sound) / recordings.SAMPLE_RATE == pytest.approx(len(voice) / RATE, abs=0.2)
    assert sound.std() == pytest.approx(voice.std(), rel=0.4)


def test_amr_is_decoded():
    """FFmpeg cannot write it. Each frame is a mode's byte and 20 ms of sound."""
    data = b"#!AMR\n" + (b"\x3c" + bytes(range(31))) * 100
    assert len(recordings.sound(data)) == pytest.approx(2 * recordings.SAMPLE_RATE, rel=0.01)


def test_a_voice_note_joins_the_message_and_finds_its_typed_copy(mmic, voice, tmp_path):
    (table := tmp_path / "ruled.csv").write_text(f"id,text,label\ntyped,{CLAIM},fake\n")
    (note := tmp_path / "note.bin").write_bytes(recording(voice))
    mmic("add", "table", table)
    found = mmic("search", "--image", note)
    assert "the same claim was ruled misinformation (typed" in found


def test_a_videos_words_are_heard_and_its_distinct_frames_read(voice):
    frames = [notice("Schools close on Monday")] * 2 + [notice("Taxi fares double in June")]
    post = decoded(recording(voice, frames, "mp4", "aac")).posts.iloc[0]
    assert len(post["images"]) == 2 and CLAIM[4:] in clean_text(post["speech_text"])
    assert post["image_text"].startswith("Schools close on Monday\nTaxi fares double in June\n")


def test_silence_tones_and_noise_give_no_text():
    posts = decoded(*(recording(without_speech(number)) for number in range(30))).posts
    assert set(posts["speech_text"]) == {""} and (posts["notes"] != "").all()


def test_speech_that_cannot_be_followed_is_left_to_a_person(voice):
    post = decoded(recording(np.tile(voice[::-1], 2))).posts.iloc[0]
    assert (post["speech_text"], post["notes"]) == ("", speech.NOT_FOLLOWED)


def test_a_video_of_a_screenshot_scores_as_the_screenshot_does(detector):
    shot = screenshot("A secret garlic cure is banned by the village doctor", 0)
    rows = [{"images": [data]} for data in (encoded(shot), recording(frames=[shot], format="mp4"))]
    still, moving = detector(batches(claims(100, 0))).score(posts_of(rows))["probability"]
    assert moving == pytest.approx(still, abs=0.01)


def test_a_long_recording_is_refused_before_it_is_decoded(monkeypatch):
    monkeypatch.setattr(recordings, "MAX_SECONDS", 1)
    data = recording(np.zeros(5 * RATE))
    for read in (recordings.check_recording, recordings.sound):
        with pytest.raises(UnusablePicture, match="over the limit"):
            read(data)


@pytest.mark.parametrize(
    "playlist",
    ["ffconcat version 1.0\nfile {}\n", "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{}\n"],
)
def test_a_file_that_a_playlist_names_is_not_opened(playlist, voice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.mp3").write_bytes(recording(voice, format="mp3", codec="libmp3lame"))
    with pytest.raises(UnusablePicture, match="not a picture"):
        recordings.sound(playlist.format("own.mp3").encode())


def test_a_damaged_recording_is_a_note_and_no_crash():
    whole, random = (
        recording(frames=[notice("a"), notice("b")], format="mp4"),
        np.random.default_rng(0),
    )
    damaged = [whole[:cut] for cut in range(40, len(whole), len(whole) // 6)]
    for _ in range(12):
        data = np.frombuffer(whole, np.uint8).copy()
        data[random.integers(len(data), size=20)] = 255
        damaged.append(data.tobytes())
    posts = decoded(*damaged).posts
    assert ((posts["notes"] != "") | (posts["images"].map(len) > 0)).all()


def test_pages_are_read_up_to_the_limit_and_the_rest_are_named(monkeypatch):
    monkeypatch.setattr(pdf, "MAX_PAGES", 2)
    first, *rest = (notice(f"Clinic closed on {day}") for day in ("Monday", "Friday", "Sunday"))
    post = decoded(encoded(first, "PDF", save_all=True, append_images=rest)).posts.iloc[0]
    assert post["image_text"] == "Clinic closed on Monday\nClinic closed on Friday"
    assert post["notes"] == "only the first 2 of a PDF's 3 pages were read"


def test_small_print_is_read():
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure, file = Figure(), io.BytesIO()
    figure.text(0.1, 0.8, "A heading")
    figure.text(0.1, 0.5, "too small for anyone to read", size=1)
    with rc_context({"pdf.fonttype": 42}):
        figure.savefig(file, format="pdf")
    assert "too small for anyone to read" in decoded(file.getvalue()).posts["image_text"][0]


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_screenshot_is_read_whichever_way_up(angle):
    post = decoded(encoded(screenshot(CLAIM, 0).rotate(angle, expand=True))).posts.iloc[0]
    assert post["image_text"].split() == CLAIM.split()


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_the_photograph_in_a_screenshot_is_the_posts_photograph(format):
    page = Image.new("RGB", (720, 1300), "#2a2a2a")
    page.paste(notice(CLAIM[:30]), (20, 40))
    page.paste(photograph(0), (40, 300))
    found = decoded(encoded(page, format))
    (key,) = found.posts["photos"][0]
    assert load_picture(found.read(key)).size == pytest.approx((640, 480), abs=12)
    assert CLAIM[:20] in found.posts["image_text"][0]
