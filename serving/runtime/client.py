"""A client for TF Serving and the embedded server."""

import random
import time
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import urlsplit

from sana.core.errors import SanaError, quote
from sana.corpus.reading.frames import text_list
from sana.serving.model_info import MODEL_NAME
from sana.serving.runtime.prediction import (
    Prediction,
    Predictions,
    all_classes_characters,
    explain_signature,
    predictions_from,
    warn_of_cut_evidence,
)
from sana.serving.runtime.translation import translations_from
from sana.serving.runtime.transports import GrpcTransport, RestTransport, TransportError

# The default encoder reads this much in under 10 s on one core, well inside a server's timeout.
_MAX_BATCH_CHARACTERS = 50_000
_FIRST_PAUSE_SECONDS = 0.2
_TOO_MANY_ROWS = "larger than maximum input batch size"  # TF Serving's words.


class Client:
    """A model on a server. Get one from `sana.connect`."""

    def __init__(self, url: str, timeout: float, retries: int, batch_size: int):
        if timeout <= 0 or retries < 0 or batch_size < 1:
            raise SanaError("timeout and batch_size must be above 0, and retries at least 0.")
        self._url, self._retries, self._batch_size = url, retries, batch_size
        self._transport = _transport(url, timeout)

    def predict(
        self, texts: Iterable[str], *, all_classes: bool = False, greedy: bool = False
    ) -> list[Any]:
        """Returns a Prediction for each text, in order, or from an encoder-decoder a Translation.

        `all_classes` is for a classifier, and `greedy` for an encoder-decoder.
        """
        signature = "greedy" if greedy else explain_signature(all_classes)
        texts, characters = text_list(texts), _MAX_BATCH_CHARACTERS
        if signature == "explain_all" and len(texts) > 1:
            classes = len(self._ask(signature, [b""])[0].probabilities)
            characters = min(characters, all_classes_characters(classes))
        batches = self._batches(texts, characters)
        found = [one for batch in batches for one in self._ask(signature, batch)]
        if not (found and isinstance(found[0], Prediction)):
            return found
        warn_of_cut_evidence(sum(prediction.evidence_cut for prediction in found))
        return Predictions(found)

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    def _batches(self, texts: list[str], characters: int) -> Iterator[list[bytes]]:
        batch: list[bytes] = []
        size = 0
        for text in texts:
            if batch and (len(batch) >= self._batch_size or size + len(text) > characters):
                yield batch
                batch, size = [], 0
            batch.append(text.encode("utf-8", "replace"))
            size += len(text)
        if batch:
            yield batch

    def _ask(self, signature: str, batch: list[bytes], attempt: int = 0) -> list[Any]:
        try:
            outputs = self._transport.explain(signature, batch)
        except TransportError as error:
            if _TOO_MANY_ROWS in str(error) and (half := len(batch) // 2):
                self._batch_size = min(self._batch_size, half)
                return self._ask(signature, batch[:half]) + self._ask(signature, batch[half:])
            if error.temporary and attempt < self._retries:
                time.sleep(min(_FIRST_PAUSE_SECONDS * 2**attempt, 5) * random.uniform(0.75, 1.25))
                return self._ask(signature, batch, attempt + 1)
            raise SanaError(
                f"{self._url}: {error}; check the address and the server's log."
            ) from None
        try:
            unpack = translations_from if "output" in outputs else predictions_from
            if len(predictions := list(unpack(outputs))) == len(batch):
                return predictions
        except (LookupError, TypeError, ValueError):
            pass
        raise SanaError(f"{self._url} did not answer as a SANA model does; check the address.")


def _transport(url: str, timeout: float) -> RestTransport | GrpcTransport:
    try:
        parts = urlsplit(url)
        scheme = parts.scheme if parts.hostname and parts.port != 0 else ""
    except ValueError:
        scheme = ""
    if scheme in ("http", "https"):
        model = url.rstrip("/").removesuffix(":predict")
        return RestTransport(
            model if "/v1/models/" in url else f"{model}/v1/models/{MODEL_NAME}", timeout
        )
    if scheme in ("grpc", "grpcs"):
        return GrpcTransport(
            parts.netloc, parts.path.strip("/") or MODEL_NAME, scheme == "grpcs", timeout
        )
    raise SanaError(
        f"The server {quote(url)} is not a URL; write http://HOST:8501 or grpc://HOST:8500."
    )
