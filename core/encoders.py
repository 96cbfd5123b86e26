"""The encoders that `model.encoder` can name. Their modules are imported only when used."""

from importlib import metadata

ENCODERS = {
    "gru": "sana.models.encoders.recurrent:RecurrentEncoder",
    "lstm": "sana.models.encoders.recurrent:RecurrentEncoder",
    "rnn": "sana.models.encoders.recurrent:RecurrentEncoder",
    "bert": "sana.models.encoders.transformer.encoder:TransformerEncoder",
    "static": "sana.models.encoders.static:StaticEncoder",
}
RECURRENT = ("gru", "lstm", "rnn")
AUTO = "auto"  # The data decides.
PRETRAINED = ("bert", "static")  # These start from `model.pretrained`.
_GROUP = "sana.encoders"


def find_encoder(name: str) -> metadata.EntryPoint:
    """Finds one of ours, or one that an installed package lists under `sana.encoders`."""
    if name in ENCODERS:
        return metadata.EntryPoint(name, ENCODERS[name], _GROUP)
    added = metadata.entry_points(group=_GROUP)
    if name not in added.names:
        raise ValueError(
            f"it should be one of {', '.join([AUTO, *ENCODERS, *sorted(added.names)])}"
        )
    return added[name]
