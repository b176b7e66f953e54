"""The plain pipeline that Hexis's speech is measured beside: a pause, faster-whisper, piper-tts."""

import argparse
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import webrtcvad
from faster_whisper import WhisperModel
from piper import PiperVoice

RATE = 16_000
FRAME_MS = 20
FRAME_BYTES = 2 * RATE * FRAME_MS // 1000
LEAD_FRAMES = 15
RAW = ["--raw", "--format=s16le", "--channels=1", "--latency-msec=20"]


def transcribe(whisper: WhisperModel, sound: Any, beams: int) -> str:
    segments, _ = whisper.transcribe(sound, language="en", beam_size=beams)
    return "".join(segment.text for segment in segments).strip()


def utterances(microphone: IO[bytes], pause_ms: int) -> Iterator[bytes]:
    vad = webrtcvad.Vad(3)
    lead: deque[bytes] = deque(maxlen=LEAD_FRAMES)
    heard, quiet_ms = b"", 0
    while frame := microphone.read(FRAME_BYTES):
        quiet_ms = 0 if vad.is_speech(frame, RATE) else quiet_ms + FRAME_MS
        if heard or quiet_ms == 0:
            heard = (heard or b"".join(lead)) + frame
        lead.append(frame)
        if heard and quiet_ms >= pause_ms:
            yield heard
            heard = b""


def converse(whisper: WhisperModel, asked: argparse.Namespace) -> None:
    voice = PiperVoice.load(asked.voice)
    play = ["pacat", *RAW, f"--rate={voice.config.sample_rate}"]
    with (
        subprocess.Popen(["parec", *RAW, f"--rate={RATE}"], stdout=subprocess.PIPE) as recorder,
        subprocess.Popen(play, stdin=subprocess.PIPE) as player,
    ):
        assert recorder.stdout and player.stdin
        print("ready", file=sys.stderr, flush=True)
        for heard in utterances(recorder.stdout, asked.pause_ms):
            sound = np.frombuffer(heard, np.int16).astype(np.float32) / 32768
            print(transcribe(whisper, sound, asked.beams), flush=True)
            for sentence in voice.synthesize(asked.reply):
                player.stdin.write(sentence.audio_int16_bytes)
                player.stdin.flush()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("whisper", help="the folder of the converted model")
    parser.add_argument("files", nargs="*", help="transcribe these, and do not listen")
    parser.add_argument("--beams", type=int, default=5, help="faster-whisper's own default is 5")
    parser.add_argument("--voice")
    parser.add_argument("--reply")
    parser.add_argument("--pause-ms", type=int)
    asked = parser.parse_args()
    whisper = WhisperModel(asked.whisper, device="cpu", compute_type="int8")
    if not asked.files:
        converse(whisper, asked)
    for file in asked.files:
        print(transcribe(whisper, file, asked.beams))


if __name__ == "__main__":
    main()
