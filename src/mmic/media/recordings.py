"""Voice notes and videos: their sound, and their distinct frames."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from mmic.media.images import NoPicture, UnusablePicture

MAX_SECONDS = 600
MAX_FRAME_PIXELS = 4096 * 2304
MAX_FRAMES = 12
SAMPLE_RATE = 16_000
FRAME_STEP = 0.5  # seconds
# Two frames differ if a share of their thumbnails changes a little, or a few pixels change a lot.
THUMBNAIL_SIZE = 128
CHANGED_LEVELS = 24
CHANGED_SHARE = 0.004
DETAIL_SIZE = 512
DETAIL_CHANGED_LEVELS = 96
DETAIL_CHANGED_PIXELS = 4
MAX_MISSING_SECONDS = 2
THINNED_NOTE = f"a video has over {MAX_FRAMES} distinct frames, and only a sample of them was read"
TOO_LONG = f"over the limit of {MAX_SECONDS // 60} minutes"
# FFmpeg knows playlists and other formats that name further files or addresses. None is allowed.
GUARDS = {"format_whitelist": "ogg,mov,mp3,amr,wav,matroska,aac,flac", "protocol_whitelist": ""}
MEDIA_TYPES = {"ogg": "ogg", "mov": "mp4", "mp3": "mpeg", "matroska": "webm"}


@dataclass(frozen=True)
class FrameSelection:
    timestamps: list[int]
    is_complete: bool  # whether every frame of the video looks like a selected one


def _refuse(*_: object) -> None:
    raise OSError("A recording may not open another file.")


@contextmanager
def _opened(data: bytes) -> Iterator[Any]:
    import av

    try:
        container = av.open(io.BytesIO(data), "r", options=GUARDS, io_open=_refuse)
    except (av.FFmpegError, OSError, ValueError):
        raise NoPicture("not a picture, a PDF or a recording") from None
    try:
        with container:
            yield container
    except (av.FFmpegError, OSError, ValueError, StopIteration):
        raise UnusablePicture("a damaged recording") from None


def _video(container: Any) -> Any:
    """An MP3's cover is no video."""
    from av.stream import Disposition

    streams = (stream for stream in container.streams.video if stream.codec_context)
    return next((s for s in streams if not s.disposition & Disposition.attached_pic), None)


def check_recording(data: bytes) -> str:
    """Raise unless its header is that of a recording within the limits. Gives its media type."""
    with _opened(data) as container:
        video, kind = _video(container), container.format.name.partition(",")[0]
        audio = container.streams.audio
        if not (video or audio) or (audio and not audio[0].codec_context):
            raise UnusablePicture("a damaged recording")
        if (container.duration or 0) > (MAX_SECONDS + 1) * 10**6:
            raise UnusablePicture(TOO_LONG)
        if video and video.cctx.width * video.cctx.height > MAX_FRAME_PIXELS:
            raise UnusablePicture("a video over the limit of 4K")
        return f"{'video' if video else 'audio'}/{MEDIA_TYPES.get(kind, kind)}"


def sound(data: bytes) -> np.ndarray:
    """One channel, at SAMPLE_RATE."""
    import av

    resampler, pieces, length = av.AudioResampler("flt", "mono", SAMPLE_RATE), [np.empty(0)], 0
    with _opened(data) as container:
        for frame in container.decode(audio=0) if container.streams.audio else []:
            if (length := length + frame.samples / frame.sample_rate) > MAX_SECONDS + 1:
                raise UnusablePicture(TOO_LONG)  # a header may state no length, or a false one
            pieces += [piece.to_ndarray()[0] for piece in resampler.resample(frame)]
    return np.concatenate(pieces, dtype=np.float32)


def select_frames(data: bytes) -> FrameSelection:
    """Select every distinct frame or, if there are over MAX_FRAMES, an evenly spread sample."""
    distinct: dict[int, np.ndarray] = {}
    sampled: dict[int, np.ndarray] = {}
    next_sample_time = 0.0
    for time, frame in _decode_frames(data):
        if len(distinct) <= MAX_FRAMES:
            pixels = _convert_to_grey(frame, DETAIL_SIZE)
            if all(_has_changed_detail(pixels, other) for other in reversed(distinct.values())):
                distinct[frame.pts or 0] = pixels
        if time >= next_sample_time:
            next_sample_time = time + FRAME_STEP
            thumbnail = _convert_to_grey(frame, THUMBNAIL_SIZE)
            if all(_has_changed(thumbnail, other) for other in sampled.values()):
                sampled[frame.pts or 0] = thumbnail
    if len(distinct) <= MAX_FRAMES:
        return FrameSelection(list(distinct), is_complete=True)
    timestamps = list(sampled)
    indices = np.linspace(0, len(timestamps) - 1, min(len(timestamps), MAX_FRAMES)).round()
    return FrameSelection([timestamps[int(index)] for index in indices], is_complete=False)


def _decode_frames(data: bytes) -> Iterator[tuple[float, Any]]:
    """Yield each video frame with its time in seconds since the first."""
    with _opened(data) as container:
        video = _video(container)
        start_time = None
        for index, frame in enumerate(container.decode(video) if video else []):
            if start_time is None:
                start_time = frame.time or 0
            time = (frame.time or 0) - start_time
            if time > MAX_SECONDS + 1 or index > 120 * MAX_SECONDS:
                raise UnusablePicture(TOO_LONG)
            yield time, frame


def _convert_to_grey(frame: Any, size: int) -> np.ndarray:
    import av

    try:
        return np.asarray(frame.reformat(size, size, "gray", interpolation="AREA").to_ndarray())
    except (av.FFmpegError, ValueError):
        raise UnusablePicture("a damaged recording") from None


def _compute_difference(pixels: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.asarray(np.maximum(pixels, other) - np.minimum(pixels, other))


def _has_changed(thumbnail: np.ndarray, other: np.ndarray) -> bool:
    return bool((_compute_difference(thumbnail, other) > CHANGED_LEVELS).mean() > CHANGED_SHARE)


def _has_changed_detail(pixels: np.ndarray, other: np.ndarray) -> bool:
    """Also detect a change as small as one digit, which a thumbnail does not show."""
    changed_count = np.count_nonzero(_compute_difference(pixels, other) > DETAIL_CHANGED_LEVELS)
    if changed_count >= DETAIL_CHANGED_PIXELS:
        return True
    factor = DETAIL_SIZE // THUMBNAIL_SIZE
    thumbnails = [np.asarray(Image.fromarray(item).reduce(factor)) for item in (pixels, other)]
    return _has_changed(*thumbnails)


def describe_unread_content(data: bytes) -> list[str]:
    """Return a note for each part of a recording that `sound` and `select_frames` do not decode."""
    notes = []
    with _opened(data) as container:
        streams = container.streams
        if len(streams.audio) > 1:
            notes.append(f"only the first of {len(streams.audio)} audio tracks was transcribed")
        if len(streams.video) > (1 if _video(container) else 0):
            notes.append("a recording has a cover image or a video track that was not read")
        if streams.subtitles:
            notes.append("a recording has subtitles that were not read")
        if _is_truncated(container):
            notes.append("the end of a recording is missing")
    return notes


def _is_truncated(container: Any) -> bool:
    # The duration of the other formats is measured or estimated, not declared in a header.
    if not container.duration or not container.format.name.startswith(("mov", "matroska")):
        return False
    end_time = 0.0
    for packet in container.demux():
        if packet.pts is not None:
            packet_end = (packet.pts + (packet.duration or 0)) * packet.time_base
            end_time = max(end_time, float(packet_end))
    return bool(container.duration / 10**6 - end_time > MAX_MISSING_SECONDS)


def frame_at(data: bytes, timestamp: int) -> Image.Image:
    with _opened(data) as container:
        if timestamp > ((video := _video(container)).start_time or 0):
            container.seek(timestamp, stream=video)
        frame = next(f for f in container.decode(video) if (f.pts or 0) >= timestamp)
        picture: Image.Image = frame.to_image().rotate(frame.rotation, expand=True)
        return picture
