"""Making voice notes and videos."""

import io
from functools import cache

import av
import numpy as np
from huggingface_hub import hf_hub_download

RATE = 22_050


@cache
def _voice(name):
    from piper import PiperVoice

    path = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    return PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", path + e) for e in ("", ".json"))
    )


def spoken(text, voice="ljspeech"):
    from piper import SynthesisConfig

    steady = SynthesisConfig(noise_scale=0, noise_w_scale=0)  # so that it is the same every time
    return np.concatenate([c.audio_float_array for c in _voice(voice).synthesize(text, steady)])


def recording(sound=None, frames=(), format="ogg", codec="libopus", rate=16_000, video="libx264"):
    """Each frame lasts a second."""
    file = io.BytesIO()
    with av.open(file, "w", format) as container:
        if frames:
            pictures = container.add_stream(video, 2)
            pictures.width, pictures.height = (side // 2 * 2 for side in frames[0].size)
        if sound is not None:
            voice = container.add_stream(codec, rate, layout="mono")
            voice.bit_rate = 24_000
            frame = av.AudioFrame.from_ndarray(np.float32(sound)[None], "flt", "mono")
            frame.sample_rate = RATE
            container.mux([*voice.encode(frame), *voice.encode()])
        for picture in [each for frame in frames for each in (frame, frame)]:
            container.mux(pictures.encode(av.VideoFrame.from_image(picture)))
        if frames:
            container.mux(pictures.encode())
    return file.getvalue()


def without_speech(number):
    """Silence, a tone, a tune, or noise of some colour."""
    random, time = np.random.default_rng(number), np.arange(RATE * (2 + number % 7)) / RATE
    pitch = 110 * 2 ** (random.integers(36, size=32) / 12)
    notes = pitch[(time * 4).astype(int)]
    hiss = random.normal(size=len(time))
    return [
        0 * time,
        0.4 * np.sin(2 * np.pi * pitch[0] * time),
        sum(np.sin(2 * np.pi * notes * n * time) / (4 * n) for n in (1, 2, 3)) * (1 - time * 4 % 1),
        hiss * random.uniform(0.001, 0.3),
        np.convolve(hiss, np.ones(40) / 25, "same") * (1 + np.sin(9 * time)) / 2,
    ][number % 5]
