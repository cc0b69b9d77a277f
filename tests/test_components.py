"""What every encoder and classifier promises."""

import numpy as np
import onnxruntime
import pytest
import torch

from wavesweep.bundle.store import bundle_files, load_bundle
from wavesweep.classifiers.shapes import DepthwiseAlongTime
from wavesweep.core.errors import IncompatibleError
from wavesweep.core.folder import Folder
from wavesweep.core.model import Model
from wavesweep.core.registry import CLASSIFIERS, ENCODERS
from wavesweep.core.spec import ModelSpec
from wavesweep.evaluation.costs import sizes

BUILT_IN_ENCODERS = [
    kind for kind, each in ENCODERS.items() if each.__module__.startswith("wavesweep.") and "sound" in each.inputs
]
BUILT_IN_ENCODERS.remove("pretrained")  # it needs a model's files, and has tests of its own
BUILT_IN_CLASSIFIERS = [kind for kind, each in CLASSIFIERS.items() if each.__module__.startswith("wavesweep.")]
KERNELS = ["quantum_svm", "rbf_svm"]
FOR_EMBEDDINGS = [*KERNELS, "logistic", "lstm", "matchboxnet", "mlp", "svm", "tc_resnet"]
PAIRS = [
    (encoder, kind)
    for encoder in BUILT_IN_ENCODERS
    for kind in BUILT_IN_CLASSIFIERS
    if (kind in FOR_EMBEDDINGS if encoder == "embedding" else kind not in KERNELS)
]


def build(encoder, classifier, rate=4000, samples=2000, **settings):
    torch.manual_seed(0)
    narrow = {"width": 0.25} if "width" in CLASSIFIERS[classifier].Config.model_fields else {}
    spec = ModelSpec(
        encoder={"kind": encoder, **settings},
        classifier={"kind": classifier, **narrow},
        classes=["a", "b", "c"],
        sample_rate=rate,
        samples=samples,
    )
    return Model(spec)


def warmed(model):
    """With statistics of its own, so that scores depend on the input."""
    waveforms = torch.randn(8, model.spec.samples) * torch.rand(8, model.spec.samples) ** 4
    with torch.no_grad():
        model.encoder.fit_statistics(iter([model.encoder.prepare(waveforms)]))
        for layer in model.modules():
            if isinstance(layer, torch.nn.BatchNorm1d | torch.nn.BatchNorm2d):
                layer.momentum = 1.0
        model.classifier.loss(model.encoder(waveforms), torch.eye(3)[torch.arange(8) % 3])
    return model.eval(), waveforms


def classifier(kind, shape, classes, **settings):
    return CLASSIFIERS[kind](CLASSIFIERS[kind].Config.parse(settings), shape, classes)


@pytest.mark.parametrize(("encoder", "kind"), PAIRS)
def test_every_pair_trains_scores_each_clip_alone_and_reloads(encoder, kind, tmp_path):
    model, waveforms = warmed(build(encoder, kind))
    waveforms[1], waveforms[2] = 0, waveforms[2] * 1e-7

    scores = model(waveforms)
    scores[0, 0].backward()
    Folder.local(tmp_path).write_all(bundle_files(model, [], {}))
    with torch.device("meta"):
        unallocated = build(encoder, kind)

    assert model.encoder(waveforms).shape[1:] == model.encoder.code_shape
    assert scores.sum(1).allclose(torch.ones(8))
    scoring = [each for name, each in model.named_parameters() if name != "classifier.proxies"]  # the loss's own
    assert all(each.grad is not None and each.grad.isfinite().all() for each in scoring)
    assert model(waveforms[3:4]).allclose(scores[3:4], atol=1e-3)
    assert load_bundle(Folder.local(tmp_path))[1](waveforms).equal(scores)
    assert warmed(build(encoder, kind))[0](waveforms).equal(scores)
    assert sizes(unallocated) == sizes(model)


@pytest.mark.parametrize(("encoder", "kind"), [("logmel", "quantum_svm"), ("curve", "rbf_svm"), ("embedding", "res8")])
def test_a_code_of_the_wrong_shape_is_refused(encoder, kind):
    with pytest.raises(IncompatibleError, match="this code's shape"):
        build(encoder, kind)


def exportable():
    quick = [(encoder, "res8") for encoder in BUILT_IN_ENCODERS if encoder != "embedding"]
    slow = [("embedding" if kind in KERNELS else "curve", kind) for kind in BUILT_IN_CLASSIFIERS if kind != "res8"]
    return quick + [pytest.param(*pair, marks=pytest.mark.long) for pair in slow]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("encoder", "kind"), exportable())
def test_model_survives_an_onnx_round_trip_at_another_batch_size(encoder, kind, tmp_path):
    model, waveforms = warmed(build(encoder, kind))
    path = tmp_path / "model.onnx"
    with torch.no_grad():
        examples = iter([(model.encoder(waveforms), torch.arange(8) % 3)])
        for variant in model.classifier.variants(examples, iter([]), balance=False)[-1:]:
            variant.adopt(1.0)

    torch.onnx.export(model, (waveforms[:2],), path, dynamic_shapes=({0: "batch"},), verbose=False)

    (scores,) = onnxruntime.InferenceSession(path).run(None, {"waveform": waveforms[3:].numpy()})
    np.testing.assert_allclose(scores, model(waveforms[3:]).detach(), atol=2e-3)


@pytest.mark.parametrize(
    ("kind", "settings", "shape", "classes", "parameters"),
    [
        ("res8", {}, (1, 128, 128), 35, 111_366),
        ("mobilenet_v3", {}, (1, 128, 128), 35, 1_553_743),
        ("shufflenet_v2", {}, (1, 128, 128), 35, 1_289_047),
        ("squeezenet", {}, (1, 128, 128), 35, 739_939),
        ("mixnet", {}, (1, 128, 128), 35, 2_651_113),
        ("efficientnet_b0", {}, (1, 128, 128), 35, 4_051_807),
        ("bc_resnet", {}, (1, 40, 98), 12, 9_232),
        ("bc_resnet", {"width": 3}, (1, 40, 98), 12, 54_168),
        ("bc_resnet", {"width": 8}, (1, 40, 98), 12, 321_068),
        ("matchboxnet", {}, (1, 64, 128), 35, 77_859),
        ("matchboxnet", {"repeats": 2}, (1, 64, 128), 35, 93_411),
    ],
)
def test_parameter_counts_are_the_papers(kind, settings, shape, classes, parameters):
    assert sum(each.numel() for each in classifier(kind, shape, classes, **settings).parameters()) == parameters


@pytest.mark.parametrize(
    ("kind", "thousands"),
    [("mobilenet_v3", {0.25: 126, 0.5: 422, 1: 1554}), ("res8", {1.5: 245, 2: 441, 3: 990}), ("mixnet", {0.5: 913})],
)
def test_widths_give_the_sizes_of_the_width_study(kind, thousands):
    counts = {w: sum(p.numel() for p in classifier(kind, (1, 128, 128), 35, width=w).parameters()) for w in thousands}
    assert {width: round(count / 1000) for width, count in counts.items()} == thousands


@pytest.mark.parametrize(("dilation", "pixels"), [("none", 54), ("paper", 78), ("wide", 118)])
def test_receptive_field_of_res8(dilation, pixels):
    network = classifier("res8", (1, 160, 160), 3, dilation=dilation, width=0.1).eval()
    for weight in network.parameters():
        weight.data.abs_()  # so that no ReLU hides a pixel
    image = torch.ones(1, 1, 160, 160, requires_grad=True)

    network.feature_map(image)[0, :, 20, 20].sum().backward()

    reached = image.grad[0, 0].any(0).nonzero()
    assert reached.max() - reached.min() + 1 == pixels


@pytest.mark.parametrize(("kernel", "dilation", "steps"), [(3, 1, 9), (3, 8, 98), (29, 2, 31), (3, 8, 5)])
def test_folded_depthwise_convolution_is_a_dilated_one(kernel, dilation, steps):
    layer, hidden = DepthwiseAlongTime(4, kernel, dilation), torch.randn(2, 4, 1, steps)
    expected = torch.conv1d(hidden[:, :, 0], layer.weight[..., 0], padding="same", dilation=dilation, groups=4)
    assert layer(hidden)[:, :, 0].allclose(expected, atol=1e-5)


@pytest.mark.parametrize("encoder", ["logmel", "mfcc"])
@pytest.mark.parametrize("rate", [1000, 4000, 8000, 16_001, 44_100])
def test_no_mel_band_is_empty_at_any_rate(encoder, rate):
    model = build(encoder, "tc_resnet", rate, rate)
    noise = torch.randn(1, rate)

    assert (model.encoder.mel.mel_scale(model.encoder.mel.spectrogram(noise).abs()).mean(2) > 0).all()
    assert model.encoder(noise).shape[1:] == model.encoder.code_shape


@pytest.mark.parametrize("encoder", BUILT_IN_ENCODERS)
def test_a_loud_neighbour_does_not_change_a_code(encoder):
    model = build(encoder, "logistic", normalise=False).eval()
    quiet = 1e-3 * torch.sin(torch.arange(2000.0))[None]
    together = model.encoder(torch.cat([quiet, 1000 * torch.randn(1, 2000)]))
    assert together[:1].allclose(model.encoder(quiet), atol=1e-2)


@pytest.mark.filterwarnings("ignore")
def test_mfcc_defaults_are_the_curve_papers():
    from torchaudio.transforms import MFCC

    mel = {"n_fft": 400, "hop_length": 160, "n_mels": 128, "f_min": 64, "center": False}
    reference = MFCC(16_000, 40, melkwargs=mel | {"norm": "slaney", "mel_scale": "slaney"})
    waveform = torch.randn(1, 16_000) * torch.linspace(0, 1, 16_000) ** 8

    code = build("mfcc", "res8", 16_000, 16_000).encoder.features(waveform)

    assert code.shape == (1, 1, 40, 98)
    assert code[0].allclose(reference(waveform), atol=1e-2)


@pytest.mark.parametrize(("kind", "order", "needed"), [("squeezenet", 4, 5), ("res8", 1, 2)])
def test_too_small_an_image_is_refused_with_the_order_that_works(kind, order, needed):
    with pytest.raises(IncompatibleError, match=f"order {needed} or more"):
        build("curve", kind, order=order)
    assert build("curve", kind, order=needed)(torch.randn(2, 2000)).shape == (2, 3)
