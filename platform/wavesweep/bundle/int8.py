"""Store a graph's learnt weights as int8, with a scale for each row.

Arithmetic stays in float32. ONNX Runtime's dynamic quantisation would round activations by a batch's range, which
makes a clip's code depend on its neighbours, and it would round the spectrogram's power too.
"""

from collections.abc import Collection

import numpy as np
import onnx
from onnx import helper, numpy_helper

LEAST_WEIGHTS = 256
LARGEST = 127


def with_int8_weights(graph: onnx.ModelProto, learnt: Collection[str]) -> onnx.ModelProto:
    small = onnx.ModelProto()
    small.CopyFrom(graph)
    for tensor in list(small.graph.initializer):
        name, weights = tensor.name, numpy_helper.to_array(tensor)
        if name not in learnt or weights.ndim < 2 or weights.size < LEAST_WEIGHTS:
            continue
        scales = abs(weights).max(tuple(range(1, weights.ndim)), keepdims=True).clip(1e-30) / LARGEST
        tensor.CopyFrom(numpy_helper.from_array((weights / scales).round().astype(np.int8), f"{name}.int8"))
        small.graph.initializer.append(numpy_helper.from_array(scales, f"{name}.scales"))
        # Plain operators, which a runtime folds once as it loads the graph.
        small.graph.node.insert(0, helper.make_node("Mul", [f"{name}.float", f"{name}.scales"], [name]))
        small.graph.node.insert(
            0, helper.make_node("Cast", [tensor.name], [f"{name}.float"], to=onnx.TensorProto.FLOAT)
        )
    return small
