"""The pretrained encoder, against transformers' own pipeline. Small random models stand in, bar one from the hub."""

import shutil
import sys

import numpy as np
import onnxruntime
import pytest
import safetensors.torch
import torch

import wavesweep
from helpers import real_data, run_inline, save_study, tiny_study
from wavesweep.core.encoder import Signal
from wavesweep.encoders import pretrained_files
from wavesweep.encoders.pretrained import PretrainedConfig, PretrainedEncoder
from wavesweep.study.definition import define
from wavesweep.study.locate import open_document


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    import transformers

    folder = tmp_path_factory.mktemp("models")
    torch.manual_seed(0)
    sizes = {
        f"{half}_{name}": size
        for half in ("encoder", "decoder")
        for name, size in [("layers", 2), ("attention_heads", 2), ("ffn_dim", 32)]
    }
    tokens = dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id"], 0)
    whisper = transformers.WhisperConfig(
        d_model=16, vocab_size=8, max_source_positions=50, init_std=0.2, **sizes, **tokens
    )
    transformers.WhisperForConditionalGeneration(whisper).save_pretrained(folder / "whisper")
    transformers.WhisperFeatureExtractor(chunk_length=1).save_pretrained(folder / "whisper")
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    for kind in ("wav2vec2", "hubert", "wavlm"):
        config = transformers.AutoConfig.for_model(kind, conv_dim=[8] * 7, **sizes)
        transformers.AutoModelForCTC.from_config(config).save_pretrained(folder / kind)
        transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder / kind)
    return folder


def encoder_of(model, rate=16_000, samples=16_000, **settings):
    config = PretrainedConfig(model=str(model), centre=False, normalise=False, **settings)
    encoder = PretrainedEncoder(config, Signal(rate, samples))
    encoder.begin_training()
    return encoder


def study_of(source, model, **encoder):
    encoder = {"kind": "pretrained", "model": str(model)} | encoder
    return tiny_study(source, encoder=encoder, classifier={"kind": "svm"}, training={"epochs": 2})


@pytest.mark.parametrize("kind", ["whisper", "wav2vec2", "hubert", "wavlm"])
def test_codes_are_those_of_the_models_own_pipeline_also_while_training(kind, models):
    import transformers

    waveforms = 0.1 * torch.randn(2, 16_000) * torch.linspace(0, 1, 16_000) ** 3
    extract = transformers.AutoFeatureExtractor.from_pretrained(models / kind)
    whole = transformers.AutoModel.from_pretrained(models / kind)
    given = extract(list(waveforms.numpy()), sampling_rate=16_000, return_tensors="pt")
    expected = (whole.encoder if kind == "whisper" else whole)(**given).last_hidden_state

    code = encoder_of(models / kind, steps=1000).train()(waveforms)

    assert code[:, 0].mT.allclose(expected, atol=1e-3)
    assert not encoder_of(models / kind, steps=1000, layer=1)(waveforms).allclose(code, atol=1e-2)


def test_codes_are_computed_once_and_a_bundle_needs_no_model_files(models, tones, tmp_path, monkeypatch):
    model = shutil.copytree(models / "whisper", tmp_path / "whisper")
    encoded, frames = [], PretrainedEncoder.frames

    def counted(self, waveform, then_silence=False):
        encoded.append(len(waveform) * then_silence)
        return frames(self, waveform, then_silence)

    monkeypatch.setattr(PretrainedEncoder, "frames", counted)
    study = study_of(tones, "whisper", layer={"grid": [1, 2]}) | {"search": {"trials": 4}}

    summary = run_inline(save_study(tmp_path, study), tmp_path / "runs")

    assert sum(encoded) == 2 * (72 + 1)  # each layer's windows, and one to learn their shape
    assert summary.best.test.accuracy > 0.9
    shutil.rmtree(model)
    pretrained_files.folder_of.cache_clear()
    assert wavesweep.load_model(tmp_path / "runs/tiny/best").predict(tones / "low/s00_0.wav").label == "low"


@pytest.mark.long
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["whisper", "wav2vec2"])
def test_it_survives_an_onnx_round_trip(kind, models, tmp_path):
    encoder, waveforms = encoder_of(models / kind, 8000, 3000).eval(), torch.randn(5, 3000)

    torch.onnx.export(encoder, (waveforms[:2],), tmp_path / "e.onnx", dynamic_shapes=({0: "batch"},), verbose=False)

    (code,) = onnxruntime.InferenceSession(tmp_path / "e.onnx").run(None, {"waveform": waveforms.numpy()})
    np.testing.assert_allclose(code, encoder(waveforms), atol=2e-3)


def test_auto_uses_a_model_only_when_asked(models, tones):
    assert define(open_document("auto", tones, None)).pretrained_models == []
    assert define(open_document("auto", tones, {"pretrained": models / "whisper"})).pretrained_models == [
        str(models / "whisper")
    ]
    with pytest.raises(wavesweep.InputError, match="no encoder uses it"):
        wavesweep.check_study("keywords", tones, {"pretrained": "openai/whisper-tiny"})


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.safetensors", None, "pickled weights are not read"),
        ("preprocessor_config.json", None, "not a model of sound"),
        ("config.json", "[1", "not a model of sound"),
        ("config.json", '{"model_type": "bert"}', "cannot use a bert model"),
    ],
)
def test_a_folder_with_no_usable_model_is_refused(file, content, message, models, tones, tmp_path):
    model = shutil.copytree(models / "whisper", tmp_path / "model")
    (model / file).write_text(content) if content else (model / file).unlink()
    with pytest.raises(wavesweep.InputError, match=message):
        wavesweep.check_study(study_of(tones, model))


def test_a_weight_that_the_files_lack_is_not_made_up(models, tmp_path):
    file = shutil.copytree(models / "whisper", tmp_path / "model") / "model.safetensors"
    weights = safetensors.torch.load(file.read_bytes())
    del weights["model.encoder.conv2.weight"]
    safetensors.torch.save_file(weights, file, {"format": "pt"})
    with pytest.raises(wavesweep.InputError, match=r"lack the weight 'encoder\.conv2\.weight'"):
        encoder_of(file.parent)


def test_a_missing_layer_model_or_extra_is_named(models, tones, monkeypatch):
    with pytest.raises(wavesweep.InputError, match="has 2 layers"):
        wavesweep.check_study(study_of(tones, models / "whisper", layer=3))
    with pytest.raises(wavesweep.InputError, match="no/such/folder: not a folder"):
        wavesweep.check_study(study_of(tones, "no/such/folder"))
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(wavesweep.InputError, match=r"\[pretrained\]"):
        wavesweep.check_study(study_of(tones, "openai/whisper-base"))


@pytest.mark.long
def test_whisper_tiny_learns_digits_from_a_hundred_clips(tmp_path):
    data = {"source": str(real_data("fsdd")), "pattern": "{label}_{speaker}_{take}", "train_size": 100}
    try:
        pretrained_files.folder_of("openai/whisper-tiny")
    except wavesweep.InputError:
        pytest.skip("openai/whisper-tiny is neither in the cache nor to be downloaded")
    study = {"name": "few", "data": data, "encoder": {"kind": "pretrained", "layer": 3}, "classifier": {"kind": "svm"}}

    summary = run_inline(
        study | {"training": {"epochs": 1}, "search": {"trials": 1}, "confirm": {"finalists": 0, "test": False}},
        tmp_path,
    )

    assert summary.best.validation["accuracy"] > 0.7
