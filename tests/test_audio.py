import io
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import wavfile

from helpers import real_data, write_wav
from sounds import FORMS, encoded, save
from wavesweep.audio.decode import AudioError, Limits, decode, read_audio

SINE = (0.5 * np.sin(2 * np.pi * 440 * np.arange(96_000) / 48_000)).astype(np.float32)
NOISE = np.random.default_rng(0).uniform(-0.3, 0.3, 96_000).astype(np.float32)


def from_bytes(content, **options):
    return decode(io.BytesIO(content), "upload", **options)


@pytest.mark.parametrize("form", FORMS)
def test_formats_keep_their_pitch_loudness_and_length(form):
    samples = from_bytes(encoded([SINE, SINE], 48_000, form), sample_rate=8000).samples

    assert np.abs(np.fft.rfft(samples[2000:4000])).argmax() * 4 == 440
    assert samples[2000:4000].std() == pytest.approx(SINE.std(), rel=0.1)
    assert len(samples) == pytest.approx(16_000, abs=400)


@pytest.mark.parametrize("form", [form for form in FORMS if not form.endswith(("m4a", "3gp", "aiff"))])
def test_a_file_written_to_a_pipe_is_whole(form):
    assert len(from_bytes(encoded(NOISE, 48_000, form, piped=True)).samples) == pytest.approx(96_000, abs=2400)


@pytest.mark.parametrize("size", [0, 0x7FFF_F000, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF])
def test_each_programs_placeholder_for_a_wav_length_is_no_damage(size, tmp_path):
    plain = write_wav(tmp_path / "a.wav", NOISE).read_bytes()
    stated = size.to_bytes(4, "little")
    assert len(from_bytes(b"RIFF" + stated + plain[8:40] + stated + plain[44:]).samples) == len(NOISE)


@pytest.mark.parametrize("form", [form for form in FORMS if form != "a.aac"])
@pytest.mark.parametrize("share", [0.3, 0.61, 0.85])
def test_a_truncated_file_is_refused(form, share):
    content = encoded(NOISE, 48_000, form)
    with pytest.raises(AudioError, match=r"^upload: (truncated|not audio, or damaged)"):
        from_bytes(content[: int(share * len(content))])


@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
def test_every_wav_encoding_gives_right_samples_or_an_error():
    for file in sorted(real_data("wav_forms").glob("*.wav")):
        if "early-eof" in file.name or "incomplete" in file.name:
            with pytest.raises(AudioError, match=file.name):
                read_audio(file)
            continue
        try:
            samples = read_audio(file).samples
        except AudioError:
            assert any(odd in file.name for odd in ("-be", "36bit", "45bit", "53bit", "5S-64bit")), file.name
            continue
        if "ulaw" not in file.name and "inconsistent" not in file.name:  # SciPy reads neither
            raw = wavfile.read(file)[1]
            full = 1 if raw.dtype.kind == "f" else 2.0 ** (8 * raw.itemsize - 1)
            expected = raw / full - (raw.dtype.kind == "u")
            assert samples == pytest.approx(expected.reshape(len(raw), -1).mean(1), abs=1e-6), file.name


@pytest.mark.parametrize(
    ("channels", "expected"),
    [([SINE, SINE], SINE), ([SINE, -SINE], SINE), ([SINE, NOISE], (SINE + NOISE) / 2), ([SINE, -SINE] * 5, SINE)],
    ids=["alike", "opposite phase", "unrelated", "ten"],
)
def test_channels_are_averaged_in_phase(channels, expected, tmp_path):
    assert np.abs(read_audio(write_wav(tmp_path / "a.wav", channels)).samples - expected).max() < 1e-4


@pytest.mark.parametrize("rate", [16_001, 11_025, 96_000])
def test_resampling_while_decoding_equals_resampling_afterwards(rate, tmp_path):
    file = write_wav(tmp_path / "a.wav", NOISE, rate)
    assert np.abs(read_audio(file, 16_000).samples - read_audio(file).at_rate(16_000)).max() < 1e-5


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_samples_that_are_not_finite_are_refused(value):
    with pytest.raises(AudioError, match="not finite"):
        from_bytes(encoded([np.append(SINE, np.float32(value))] * 2, 48_000, "float.wav"), sample_rate=8000)


def test_a_tag_that_is_not_utf8_is_no_damage(tmp_path):
    plain = write_wav(tmp_path / "a.wav", SINE).read_bytes()
    tag = b"LIST\x12\0\0\0INFOINAM\x06\0\0\0caf\xe9\0\0"
    tagged = b"RIFF" + (len(plain) - 8 + len(tag)).to_bytes(4, "little") + plain[8:36] + tag + plain[36:]
    assert len(from_bytes(tagged).samples) == len(SINE)


def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_wav(tmp_path / "secret.wav", SINE)
    with pytest.raises(AudioError, match="not audio"):
        read_audio(save(tmp_path / "list.ffconcat", "ffconcat version 1.0\nfile secret.wav\n"))


@given(st.binary(max_size=200), st.sampled_from([b"", b"RIFF\xff\0\0\0WAVEfmt ", b"fLaC", b"OggS", b"ID3"]))
def test_rubbish_is_refused_by_name(rubbish, start):
    with pytest.raises(AudioError, match=r"^upload: "):
        from_bytes(start + rubbish)


@pytest.mark.parametrize("piped", [False, True])
def test_length_limit(piped):
    with pytest.raises(AudioError, match=r"limit of 0\.25 seconds"):
        from_bytes(encoded(SINE, 48_000, piped=piped), limits=Limits(seconds=0.25))


CAPPED = """
import resource, sys, psutil
from pathlib import Path
from wavesweep.audio.decode import read_audio
from wavesweep.core.errors import InputError
from wavesweep.data.columns import Table
from wavesweep.data.settings import Columns
from wavesweep.core.document import Document
cap = psutil.Process().memory_info().vms + 200_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
readers = {".yaml": Document.read} | dict.fromkeys([".csv", ".xlsx"], lambda file: Table(file, Columns(), False))
for file in map(Path, sys.argv[1:]):
    try:
        readers.get(file.suffix, lambda file: read_audio(file, 4000))(file)
    except InputError as error:
        print(error)
"""


def test_input_past_a_limit_is_refused_within_200_megabytes(tmp_path):
    header = write_wav(tmp_path / "long.wav", SINE, 48_000).read_bytes()[:40] + b"\xff" * 4
    for name, start in {"long.wav": header, "huge.csv": b"path,label\n", "huge.yaml": b"name: a\n"}.items():
        with (tmp_path / name).open("wb") as file:
            file.write(start)
            file.truncate(3_000_000_000)
    save(tmp_path / "silence.flac", encoded(np.zeros(4000 * 4000, np.float32), 4000, piped=True))
    save(tmp_path / "deep.yaml", "a: " + "[" * 20_000)
    save(
        tmp_path / "aliases.yaml", "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    )
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(201_000_000))
    files = sorted(tmp_path.iterdir())

    result = subprocess.run([sys.executable, "-c", CAPPED, *files], capture_output=True, text=True, timeout=300)

    assert [line.partition(": past the limit")[0] for line in result.stdout.splitlines()] == list(map(str, files)), (
        result
    )
