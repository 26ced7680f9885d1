import av
import numpy as np
import pytest

import figureground as fg
from figureground.core.geometry import Box
from figureground.core.instance import Instance
from figureground.core.metrics import iou
from figureground.tracking import open_clip, video_file
from figureground.tracking.videos import write_cutout, write_overlay
from tests.pictures import RED
from tests.tracking.clips import SHAPE, box_at, rolling, write_frames, write_video

UNEVEN = [0, 30, 70, 200, 240, 450]  # Milliseconds.


def numbered(count):
    return [np.full((32, 48, 3), 20 + 8 * number, np.uint8) for number in range(count)]


def numbers_of(photos):
    return [round((photo.rgb.mean() - 20) / 8) for photo in photos]


def instances(masks):
    return [[Instance.trimmed(mask, Box.of(mask.shape))] for mask in masks]


def decoded(path):
    """Times and RGBA frames. Only libvpx's own decoder gives the alpha of VP9."""
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        decoder = av.CodecContext.create("libvpx-vp9", "r") if path.suffix == ".webm" else stream.codec_context
        frames = [frame for packet in container.demux(stream) for frame in decoder.decode(packet)]
        return [float(f.pts * stream.time_base) for f in frames], [f.to_ndarray(format="rgba") for f in frames]


def pitch_and_length(path):
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
    samples, rate = np.hstack([frame.to_ndarray()[0] for frame in frames]), frames[0].sample_rate
    return np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples), len(samples) / rate


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.h264"])
def test_frames_come_in_any_order_that_is_asked_for(tmp_path, monkeypatch, name):
    monkeypatch.setattr(video_file, "REVERSE_PIXELS", 4 * 32 * 48)
    clip = open_clip(write_video(tmp_path / name, numbered(23)))
    assert numbers_of(clip) == list(range(23))
    assert numbers_of(clip.read(range(22, -1, -1))) == list(range(22, -1, -1))
    assert numbers_of([clip[17], clip[1], clip[10]]) == [17, 1, 10]
    assert clip.times[-1] == pytest.approx(0.88)


@pytest.mark.parametrize(
    ("turn", "shown"),
    [
        ({"degrees": 90}, np.rot90),
        ({"degrees": -90}, lambda pixels: np.rot90(pixels, -1)),
        ({"degrees": 180}, lambda pixels: np.rot90(pixels, 2)),
        ({"degrees": 0, "hflip": True}, np.fliplr),
    ],
)
def test_a_phone_s_rotation_is_applied(tmp_path, turn, shown):
    stored = np.zeros((32, 48, 3), np.uint8)
    stored[:8, :16] = 255
    clip = open_clip(write_video(tmp_path / "a.mp4", [stored], turn=turn))
    assert clip.frame == Box.of(shown(stored).shape)
    assert np.array_equal(clip[0].rgb > 127, shown(stored) > 127)


@pytest.mark.parametrize("name", ["broken.mp4", "broken.mkv"])
@pytest.mark.parametrize("share", [0, 0.02, 0.6])
def test_a_file_that_is_cut_off_is_refused_by_name(tmp_path, name, share):
    noise = list(np.random.default_rng(0).integers(0, 255, (50, 32, 48, 3), np.uint8))
    path = write_video(tmp_path / name, noise, **({"movflags": "faststart"} if name.endswith("4") else {}))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(fg.InputError, match=name):
        fg.track(path, [(1, 1, 9, 9)])


def test_a_playlist_does_not_lead_to_other_files(tmp_path):
    write_video(tmp_path / "a.mp4", numbered(2))
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    with pytest.raises(fg.InputError, match="not a video"):
        open_clip(tmp_path / "list.mp4")


def test_a_frame_of_another_size_is_refused_by_name(tmp_path):
    with pytest.raises(fg.InputError, match=r"10\.png is 48 x 30"):
        list(open_clip(write_frames(tmp_path / "clip", [*numbered(2), numbered(1)[0][:30]])))


@pytest.mark.parametrize("name", ["out.webm", "out.mov"])
def test_a_cutout_is_transparent_and_keeps_timing_colour_and_sound(tmp_path, name):
    frames, masks = rolling()
    masks[2] = np.zeros(SHAPE, bool)
    clip = open_clip(write_video(tmp_path / "a.mp4", frames, UNEVEN, sound=True))
    times, pictures = decoded(write_cutout(clip, instances(masks), tmp_path / name))
    assert times == pytest.approx(np.divide(UNEVEN, 1000), abs=0.01)
    assert min(iou(picture[..., 3] > 127, mask) for picture, mask in zip(pictures, masks, strict=True)) > 0.9
    assert pictures[0][60, 40, :3] == pytest.approx(RED, abs=10)
    assert pitch_and_length(tmp_path / name) == pytest.approx((440, 0.5), rel=0.1)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a.mp4", name]


def test_an_overlay_tints_only_the_object_even_at_an_odd_size(tmp_path):
    frames, masks = ([each[:119, :201] for each in series] for series in rolling(3))
    clip = open_clip(write_frames(tmp_path / "clip", frames), fps=10)
    times, pictures = decoded(write_overlay(clip, instances(masks), tmp_path / "out.mp4"))
    change = np.abs(pictures[2][:119, :201, :3] - frames[2].astype(int)).max(axis=2)
    assert times == pytest.approx([0, 0.1, 0.2])
    assert change[masks[2]].mean() > 15
    assert np.median(change[~masks[2]]) < 8


def test_the_command_writes_a_video_and_never_over_another(run, tmp_path):
    write_video(tmp_path / "a.mp4", rolling(3)[0], turn={"degrees": 180})
    arguments = "track", "a.mp4", "--box", ",".join(map(str, box_at(280))), "-o"
    done = run(*arguments, "out.webm")
    assert (done.returncode, "in sight in 3 of 3 frames" in done.stderr) == (0, True)
    assert iou(decoded(tmp_path / "out.webm")[1][2][..., 3] > 127, np.rot90(rolling(3)[1][2], 2)) > 0.85
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a.mp4", "out.webm"]
    assert "--overwrite" in run(*arguments, "out.webm").stderr
    assert "is an input" in run(*arguments, "a.mp4", "--overwrite").stderr


@pytest.mark.parametrize(
    "stems",
    [
        ["0.0", "0.25", "0.5", "0.75", "1.0", "10.5"],
        ["t0.95s", "t1.00s", "t1.05s", "t1.10s"],
        ["take1.2", "take1.9", "take1.10", "take1.11", "take2.1"],
        ["frame", "frame (2)", "frame (10)"],
        ["clip.2", "clip.9", "clip.11"],
    ],
)
def test_a_folders_frames_may_be_named_by_time_or_by_count(tmp_path, stems):
    for stem, frame in zip(stems, numbered(len(stems)), strict=True):
        fg.open(frame).save(tmp_path / f"{stem}.png")
    assert numbers_of(open_clip(tmp_path)) == list(range(len(stems)))
