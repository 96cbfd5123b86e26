"""Writes a SavedModel that stock TF Serving can load."""

import json
from collections.abc import Callable
from pathlib import Path

import keras
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow_serving.apis import prediction_log_pb2

from sana.core.code_digest import code_digest
from sana.core.config import FORMAT_VERSION, ExportSettings
from sana.core.errors import SanaError, quote_all
from sana.core.files import digest
from sana.models.classifier.text_classifier import TextClassifier
from sana.models.encoders.encoder import Compute
from sana.models.seq2seq.pair_model import PairModel
from sana.models.text_model import TextModel
from sana.serving import model_info
from sana.serving.export.frozen_shard import set_apart
from sana.serving.export.pair_signatures import PairSignatures
from sana.serving.export.signatures import Outputs, Signatures

_EXAMPLES_SIGNATURE = "serving_examples"
# Every server from 2.16 on links these tensorflow-text ops.
_TEXT_OPS = {"CaseFoldUTF8", "NormalizeUTF8", "WordpieceTokenizeWithOffsets"}
_TEXT_OPS |= {
    f"Sentencepiece{name}Op" for name in ("", "Tokenize", "TokenizeWithOffsets", "IdToString")
}
_UNSERVABLE_PREFIXES = ("PyFunc", "EagerPyFunc", "Xla")


def export_model(
    model: TextModel, folder: Path, settings: ExportSettings | None = None, cudnn: bool = False
) -> None:
    """Writes `model` to `folder`. With `cudnn`, exporting and serving both need a GPU."""
    settings = settings or ExportSettings()
    graph: PairSignatures | Signatures
    if isinstance(model, PairModel):
        graph = PairSignatures(model, settings.beam_width)
    else:
        graph = Signatures(model.copy(Compute(cudnn)) if cudnn else model, settings.abstain_below)

    # Saving traces every function again, unless it is already concrete.
    endpoints = {name: _traced(endpoint) for name, endpoint in graph.endpoints.items()}

    def from_examples(examples: tf.Tensor) -> Outputs:
        features = tf.io.parse_example(examples, {"text": tf.io.FixedLenFeature([], tf.string)})
        return endpoints["serving_default"](features["text"])

    # tf.saved_model.save on Keras 3 objects reloads in Python but loses variables in Serving.
    archive = keras.export.ExportArchive()
    # A layer that is tracked directly has each weight saved twice, raw and as Keras wraps it.
    archive.track(tf.train.Checkpoint(resources=graph.resources))
    if isinstance(graph, Signatures):
        archive.add_variable_collection("whole_evidence", [graph.whole_evidence])
    endpoints[_EXAMPLES_SIGNATURE] = from_examples
    for name, endpoint in endpoints.items():
        archive.add_endpoint(name, endpoint, [tf.TensorSpec([None], tf.string, _argument(name))])
    archive.write_out(str(folder), verbose=False)
    check_servable(folder, cudnn)
    if isinstance(model, TextClassifier):
        set_apart(model.frozen_weights(), folder)

    facts = graph.facts
    # Other targets may give the same thresholds, and still need a version that records them.
    targets = settings.recall, settings.precision
    identity = digest(code_digest(__name__), facts, targets, model.digest())
    info = {"format_version": FORMAT_VERSION, "model_id": identity, **facts}
    info["tensorflow"] = tf.__version__
    (folder / model_info.INFO_FILE).parent.mkdir()
    (folder / model_info.INFO_FILE).write_text(json.dumps(info, indent=1), "utf-8")
    (folder / model_info.VOCABULARY_FILE).write_text("\n".join(graph.words), "utf-8")
    _write_warmup(folder, list(endpoints), " ".join(graph.words[:40]))


def graph_ops(folder: Path) -> set[str]:
    saved = saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes())
    graph = saved.meta_graphs[0].graph_def
    bodies = [graph.node, *(function.node_def for function in graph.library.function)]
    functions = {function.signature.name for function in graph.library.function}
    return {node.op for body in bodies for node in body} - functions


def check_servable(folder: Path, cudnn: bool = False) -> None:
    ops = graph_ops(folder)
    cudnn_ops = {op for op in ops if op.startswith("Cudnn")}
    refused = {
        op
        for op in ops - _TEXT_OPS
        if op.startswith(_UNSERVABLE_PREFIXES) or not hasattr(tf.raw_ops, op)
    } | (set() if cudnn else cudnn_ops)
    if refused:
        raise RuntimeError(
            f"The export holds ops that stock TF Serving lacks: {quote_all(sorted(refused))}"
        )
    if cudnn and not cudnn_ops:
        raise SanaError(
            "export.cudnn is set, but the export did not take cuDNN's path; train a gru or lstm "
            "encoder where a GPU is visible, or unset export.cudnn."
        )


def _traced(endpoint: Callable[[tf.Tensor], Outputs]) -> Callable[[tf.Tensor], Outputs]:
    function = tf.function(endpoint, autograph=False)
    concrete = function.get_concrete_function(tf.TensorSpec([None], tf.string))
    return lambda text: concrete(text)


def _argument(signature: str) -> str:
    return "examples" if signature == _EXAMPLES_SIGNATURE else "text"


def _write_warmup(folder: Path, signatures: list[str], text: str) -> None:
    example = tf.train.Example()
    example.features.feature["text"].bytes_list.value.append(text.encode())
    values = {"text": text.encode(), "examples": example.SerializeToString()}
    with tf.io.TFRecordWriter(str(folder / model_info.WARMUP_FILE)) as writer:
        for name in signatures:
            argument = _argument(name)
            for rows in (1, model_info.WARMUP_ROWS):
                log = prediction_log_pb2.PredictionLog()
                request = log.predict_log.request
                request.model_spec.name = model_info.MODEL_NAME
                request.model_spec.signature_name = name
                request.inputs[argument].CopyFrom(tf.make_tensor_proto([values[argument]] * rows))
                writer.write(log.SerializeToString())
