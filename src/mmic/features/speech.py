"""Transcribing speech on this machine, with Whisper.

Whisper invents words for silence, music and languages that it does not know. So it hears only what
a voice detector passes, and its words are kept only if it is sure of them and of their language.
"""

import sys
import threading
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mmic.features.conversion_cache import get_entry_directory, is_entry_intact, write_entry
from mmic.features.hub import fetched, loading
from mmic.media.recordings import SAMPLE_RATE
from mmic.parallel import thread_count

RECIPE = {"preprocessing": 1}
QUANTIZATION = "int8"
COPIED_FILES = ["tokenizer.json", "preprocessor_config.json"]
LANGUAGES = {"<|en|>", "<|af|>"}  # of South Africa's, it was trained on no other
SURE_OF_LANGUAGE, SURE_OF_WORDS = 0.7, -0.7  # a probability, and a mean log-probability
NO_SPEECH = 0.6
REPETITIVE = 2.4  # how far the text can be compressed when Whisper is stuck in a loop
WINDOW = 28  # seconds
NOT_FOLLOWED = "a recording has speech that could not be followed"
ROUGH = "Afrikaans speech is transcribed only roughly"

_turn = threading.Lock()  # it uses every core


class Speech(NamedTuple):
    text: str
    note: str


def transcribe(sound: np.ndarray, encoder: str) -> Speech:
    with _turn:
        heard = [_hear(_load_whisper(encoder), stretch) for stretch in _stretches(sound)]
    notes = dict.fromkeys(each.note for each in heard if each.note)
    return Speech(" ".join(each.text for each in heard if each.text), "; ".join(notes))


def _stretches(sound: np.ndarray) -> Iterator[np.ndarray]:
    """The speech without its silences, cut at pauses into what Whisper can hear at once."""
    if not sound.any():
        return
    from faster_whisper.vad import VadOptions, collect_chunks, get_speech_timestamps

    options = VadOptions(
        min_speech_duration_ms=250, max_speech_duration_s=WINDOW, min_silence_duration_ms=300
    )
    if spans := get_speech_timestamps(sound, options, SAMPLE_RATE):
        yield from filter(len, collect_chunks(sound, spans, SAMPLE_RATE, WINDOW)[0])


def _hear(whisper: Any, stretch: np.ndarray) -> Speech:
    from faster_whisper.audio import pad_or_trim

    encoded = whisper.encode(pad_or_trim(whisper.feature_extractor(stretch)))
    language, chance = whisper.model.detect_language(encoded)[0][0]
    if language not in LANGUAGES or chance < SURE_OF_LANGUAGE:
        return Speech("", NOT_FOLLOWED)
    prompt = ["<|startoftranscript|>", language, "<|transcribe|>", "<|notimestamps|>"]
    (result,) = whisper.model.generate(
        encoded, [prompt], beam_size=1, return_scores=True, return_no_speech_prob=True
    )
    text = whisper.hf_tokenizer.decode(result.sequences_ids[0]).strip()
    is_stuck = len(text) > REPETITIVE * len(zlib.compress(text.encode()))
    if is_stuck or result.scores[0] < SURE_OF_WORDS or result.no_speech_prob > NO_SPEECH:
        return Speech("", NOT_FOLLOWED)
    return Speech(text, ROUGH * (language == "<|af|>"))


@cache
def _load_whisper(encoder: str) -> Any:
    """Load `encoder` in CTranslate2's int8 format, converting it unless the cache has it."""
    from faster_whisper import WhisperModel

    directory = get_entry_directory("whisper", encoder, QUANTIZATION)
    if not is_entry_intact(directory):
        _convert_whisper(encoder, directory)
    return WhisperModel(
        str(directory), "cpu", compute_type=QUANTIZATION, cpu_threads=thread_count()
    )


def _convert_whisper(encoder: str, directory: Path) -> None:
    from ctranslate2.converters import TransformersConverter
    from transformers.utils import logging

    source_directory = fetched(encoder)
    print("Preparing the speech model. This is done once.", file=sys.stderr)
    logging.disable_progress_bar()
    with loading(encoder), write_entry(directory) as staging_path:
        converter = TransformersConverter(source_directory, copy_files=COPIED_FILES)
        converter.convert(str(staging_path), quantization=QUANTIZATION)
