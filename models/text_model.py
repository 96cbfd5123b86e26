"""What the classifier and the encoder-decoder share: each saves, loads and copies itself whole."""

from typing import TypeVar

import keras

from sana.core.files import digest
from sana.core.state import State
from sana.models.encoders.encoder import Compute

Model = TypeVar("Model", bound="TextModel")


class TextModel(keras.Model):
    def to_state(self) -> State:
        raise NotImplementedError

    @classmethod
    def from_state(cls: type[Model], state: State, compute: Compute = Compute()) -> Model:
        raise NotImplementedError

    def copy(self: Model, compute: Compute = Compute()) -> Model:
        return self.from_state(self.to_state(), compute)

    def digest(self) -> str:
        facts, arrays = self.to_state()
        return digest(facts, *(array for name in sorted(arrays) for array in arrays[name]))

    def __reduce__(self) -> tuple:
        return self.from_state, (self.to_state(),)
