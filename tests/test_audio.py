import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import write_wav
from wavesweep.audio.decode import AudioError, decode, read_audio
from wavesweep.audio.windows import cut_windows

SINE = (0.5 * np.sin(2 * np.pi * 440 * np.arange(24_000) / 48_000)).astype(np.float32)


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [("wav", "pcm_s24le"), ("flac", "flac"), ("mp3", "mp3"), ("ogg", "libopus"), ("m4a", "aac"), ("webm", "libopus")],
)
def test_formats_keep_their_pitch_and_loudness(suffix, codec, tmp_path):
    with av.open(tmp_path / f"a.{suffix}", "w") as container:
        stream = container.add_stream(codec, rate=48_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(SINE[None], "flt", "mono")
        frame.sample_rate = 48_000
        container.mux([*stream.encode(frame), *stream.encode()])

    samples = read_audio(tmp_path / f"a.{suffix}").at_rate(8000)[1000:3000]

    assert np.abs(np.fft.rfft(samples)).argmax() * 4 == 440
    assert samples.std() == pytest.approx(SINE.std(), rel=0.1)


def test_channels_are_averaged_without_a_change_of_gain(tmp_path):
    assert read_audio(write_wav(tmp_path / "a.wav", [SINE, SINE])).samples == pytest.approx(SINE, abs=1e-4)


def test_a_tag_that_is_not_utf8_is_no_damage(tmp_path):
    plain = write_wav(tmp_path / "a.wav", SINE).read_bytes()
    tag = b"LIST\x12\0\0\0INFOINAM\x06\0\0\0caf\xe9\0\0"
    tagged = b"RIFF" + (len(plain) - 8 + len(tag)).to_bytes(4, "little") + plain[8:36] + tag + plain[36:]
    assert len(decode(tagged, "a.wav").samples) == len(SINE)


def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_wav(tmp_path / "secret.wav", SINE)
    with pytest.raises(AudioError, match="not audio"):
        decode(b"ffconcat version 1.0\nfile secret.wav\n", "list")


@given(st.binary(max_size=200), st.sampled_from([b"", b"RIFF\xff\0\0\0WAVEfmt ", b"fLaC", b"OggS", b"ID3"]))
def test_rubbish_is_refused_by_name(rubbish, start):
    with pytest.raises(AudioError, match=r"^upload: "):
        decode(start + rubbish, "upload")


def test_length_limit(tmp_path):
    with pytest.raises(AudioError, match=r"limit of 0\.25 seconds"):
        decode(write_wav(tmp_path / "a.wav", SINE, 48_000).read_bytes(), "a.wav", max_seconds=0.25)


@given(st.integers(1, 500), st.integers(1, 100))
def test_windows_cover_every_sample(length, size):
    windows = cut_windows(np.arange(1, length + 1, dtype=np.float32), size)

    assert windows.shape[1] == size
    assert set(windows.flat) - {0} == set(range(1, length + 1))
    assert len(windows) == 1 or windows.all()
