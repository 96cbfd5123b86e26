"""The same model in stock Keras: `fit`, fixed padding and dense Adam."""

import keras
import numpy as np
from keras import layers, ops
from protocol import Problem, serve


def setup(problem: Problem) -> dict:
    settings = problem.settings
    word_ids = problem.padded(problem.word_ids)
    weights = np.exp(settings["supervision.contrast"] * problem.padded(problem.annotation))
    weights *= word_ids > 0
    targets = {"logits": problem.labels, "attention": weights / weights.sum(1, keepdims=True)}

    inputs = keras.Input(word_ids.shape[1:], dtype="int32")
    mask = ops.not_equal(inputs, 0)
    vectors = layers.Embedding(len(problem.words) + 2, settings["model.embedding_size"])(inputs)
    vectors = layers.Dropout(settings["model.embedding_dropout"])(vectors)
    gru = layers.GRU(settings["model.hidden_size"], return_sequences=True)
    states = layers.Bidirectional(gru)(vectors, mask=mask)
    keys = layers.Dense(settings["model.attention_size"], "tanh")(states)
    scores = ops.squeeze(layers.Dense(1, use_bias=False)(keys), -1)
    attention = ops.softmax(ops.where(mask, scores, -1e9))
    context = ops.sum(ops.expand_dims(attention, -1) * states, 1)
    logits = layers.Dense(len(problem.classes))(layers.Dropout(settings["model.dropout"])(context))
    model = keras.Model(inputs, {"logits": logits, "attention": attention})
    losses = {
        "logits": keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        "attention": keras.losses.CategoricalCrossentropy(),
    }
    model.compile(keras.optimizers.Adam(settings["training.learning_rate"]), losses)
    return {
        "epoch": lambda: model.fit(word_ids, targets, settings["training.batch_size"], verbose=0)
    }


if __name__ == "__main__":
    serve(setup)
