"""An attachment that is read only in part gets a note."""

import io

import av
import numpy as np
import pytest

from mmic.matching.scan import scan_pictures, with_usable_pictures
from mmic.media import recordings
from mmic.sources.attachments import key_attachments
from mmic.sources.posts import picture_keys
from tests.documents import build_pdf
from tests.making import encoded, notice, photograph, posts_of
from tests.recording import recording


def get_notes(data, *, transcribe=False):
    posts, read = key_attachments(posts_of([{"images": [data]}]))
    keys = picture_keys(posts)
    rows = scan_pictures(keys, read, [], set(keys) if transcribe else set())
    return with_usable_pictures(posts, rows)["notes"][0]


def encode_video(images, *, audio_track_count=0, codec_options=None):
    """Encode one image per frame at 10 frames a second, with silent audio tracks."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", "mp4") as container:
        video = container.add_stream("libx264", 10, options=codec_options)
        video.cctx.width = images[0].width
        video.cctx.height = images[0].height
        tracks = [container.add_stream("aac", 16_000) for _ in range(audio_track_count)]
        for track in tracks:
            frame = av.AudioFrame.from_ndarray(np.zeros((1, 1600), np.float32), "flt", "mono")
            frame.sample_rate = 16_000
            container.mux([*track.encode(frame), *track.encode()])
        for image in images:
            container.mux(video.encode(av.VideoFrame.from_image(image)))
        container.mux(video.encode())
    return buffer.getvalue()


@pytest.mark.parametrize(("frame_count", "expected"), [(12, ""), (13, recordings.THINNED_NOTE)])
def test_thinned_video_is_noted(frame_count, expected):
    frames = [photograph(seed).resize((160, 120)) for seed in range(frame_count)]
    assert get_notes(recording(frames=frames, format="mp4"), transcribe=True) == expected


def test_brief_frame_with_one_changed_digit_is_selected():
    genuine = notice("Pay into 4052 7731")
    data = encode_video([genuine, genuine, notice("Pay into 4052 7781"), genuine])
    assert len(recordings.select_frames(data).timestamps) == 2


def test_compression_noise_is_not_a_distinct_frame():
    data = encode_video([photograph(0)] * 30, codec_options={"crf": "32", "g": "7"})
    assert len(recordings.select_frames(data).timestamps) == 1


def test_second_audio_track_is_noted():
    assert get_notes(encode_video([notice("Hello")], audio_track_count=1)) == ""
    assert "2 audio tracks" in get_notes(encode_video([notice("Hello")], audio_track_count=2))


def test_truncated_video_is_noted():
    data = recording(frames=[notice("Hello")] * 20, format="matroska")
    assert get_notes(data) == ""
    assert get_notes(data[:-400]) == "the end of a recording is missing"


@pytest.mark.parametrize("image_format", ["GIF", "WEBP", "TIFF", "PNG", "AVIF", "HEIF"])
def test_further_frames_of_an_image_are_noted(image_format):
    first = notice("Clinic open")
    get_notes(encoded(first))  # registers the HEIF plugin
    assert get_notes(encoded(first, image_format)) == ""
    data = encoded(first, image_format, save_all=True, append_images=[notice("Clinic closed")])
    assert get_notes(data) == "only the first frame or page of an image was read"


def test_auxiliary_image_of_a_camera_jpeg_is_not_noted():
    data = encoded(photograph(0), "MPO", save_all=True, append_images=[photograph(0).reduce(4)])
    assert get_notes(data) == ""


def test_jpeg_is_noted_only_if_rows_are_missing():
    data = encoded(photograph(0), "JPEG")
    assert get_notes(data[:-2]) == ""
    assert get_notes(data[:-1500]) == "the end of an image file is missing"


def test_pdf_comment_is_noted():
    comment = "<</Subtype/Text/Rect[10 10 30 30]/Contents(Use the new account)>>"
    assert get_notes(build_pdf()) == ""
    assert "comments" in get_notes(build_pdf(page="/Annots[6 0 R]", objects=[comment]))


def test_damaged_pdf_page_is_noted():
    data = build_pdf().replace(b"Kids[3 0 R]/Count 1", b"Kids[3 0 R]/Count 2")
    assert "damaged" in get_notes(data)
