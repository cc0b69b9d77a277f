"""Train one small model of each family, export it with each option, and promote it: `export_options.py DATA OUT`."""

import sys
from pathlib import Path

import wavesweep

FAMILIES = {
    "curve": ({"kind": "curve"}, {"kind": "res8", "width": 0.72}),
    "logmel": ({"kind": "logmel"}, {"kind": "tc_resnet"}),
    "firwin": (
        {"kind": "firwin", "mode": "strided", "gain": 1000, "filters": 20, "residual": False, "chunks": 25},
        {"kind": "tc_resnet"},
    ),
    "quantum": ({"kind": "embedding", "bands": 40, "hop_ms": 20}, {"kind": "quantum_svm", "steps": 2}),
}

data, out = sys.argv[1], Path(sys.argv[2])
for name in sys.argv[3:] or FAMILIES:
    encoder, classifier = FAMILIES[name]
    study = {"name": name, "encoder": encoder, "classifier": classifier, "training": {"epochs": 4}}
    wavesweep.train(study | {"confirm": {"test": False}}, data, out)
    wavesweep.promote(name, out)
    for form in wavesweep.export(name, out / "exports" / name, out, int8=True, half_code=True):
        print(name, form, flush=True)
