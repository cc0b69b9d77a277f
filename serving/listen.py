"""Listen on a small board, with no network: microphone samples in, one JSON line for each event out.

    arecord -q -t raw -f S16_LE -c 1 -r 16000 | python listen.py model.onnx

The rate must be the model's, which the export's README.txt gives. From the checkout:

    pip install onnxruntime && pip install --no-deps .
"""

import json
import os
import sys
from contextlib import suppress

from wavesweep.audio.listening import Listener, raw_blocks


def load(path: str) -> Listener:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    spec, name = json.loads(session.get_modelmeta().custom_metadata_map["wavesweep"]), session.get_inputs()[0].name
    if [each.shape[1:] for each in (*session.get_inputs(), *session.get_outputs())] != [
        [spec["samples"]],
        [len(spec["classes"])],
    ]:
        sys.exit(f"Error: {path} does not go from sound to scores. Give an export's model.onnx.")
    return Listener.of(spec, lambda windows: session.run(None, {name: windows})[0])


if __name__ == "__main__":
    if len(sys.argv) != 2 or not os.path.isfile(sys.argv[1]):  # noqa: PTH113
        sys.exit(__doc__)
    with suppress(KeyboardInterrupt):
        for event in load(sys.argv[1]).events(raw_blocks(sys.stdin.buffer)):
            print(json.dumps(event.rounded()), flush=True)
