"""Drawn clips whose right answer is known."""

from fractions import Fraction

import av
import numpy as np
from PIL import Image

from tests.pictures import RED, disc_mask, painted

SHAPE, RADIUS = (120, 320), 16


def ball(x, y=60):
    return disc_mask(SHAPE, x, y, RADIUS)


def box_at(x, y=60):
    return x - RADIUS - 1, y - RADIUS - 1, x + RADIUS + 1, y + RADIUS + 1


def rolling(count=6):
    """Frames of a red ball that moves right from x = 40, and its masks."""
    masks = [ball(40 + 8 * number) for number in range(count)]
    return [painted((mask, RED)) for mask in masks], masks


def write_frames(folder, frames):
    folder.mkdir(parents=True)
    for number, frame in enumerate(frames, 8):  # 10.png must follow 9.png.
        Image.fromarray(frame).save(folder / f"{number}.png")
    return folder


def write_video(path, frames, milliseconds=None, turn=None, sound=False, codec="libx264", **options):
    with av.open(str(path), "w", options=options) as output:
        stream = output.add_stream(
            codec, 25, {"crf": "10", "g": "5", "sc_threshold": "0"} if codec == "libx264" else {}
        )
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        if milliseconds:
            stream.codec_context.time_base = Fraction(1, 1000)
        if turn:
            stream.set_display_rotation(**turn)
        audio = output.add_stream("aac", 44100, layout="mono") if sound else None
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = milliseconds[number] if milliseconds else 40 * number, Fraction(1, 1000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
        if audio:
            tone = np.sin(np.arange(22050) * 2 * np.pi * 440 / 44100, dtype=np.float32)[None] / 2
            frame = av.AudioFrame.from_ndarray(tone, "fltp", "mono")
            frame.sample_rate, frame.pts = 44100, 0
            output.mux([*audio.encode(frame), *audio.encode()])
    return path
