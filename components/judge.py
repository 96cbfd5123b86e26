"""Judge: writes each judged row with the answer of a model that did not train on it."""

import json

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types.standard_artifacts import Examples, Model

from sana.analysis.evaluation.answers import Answer
from sana.components.artifacts import read_report, reading, write_report
from sana.components.examples import serialize, write_splits
from sana.components.model_artifact import read_annotated
from sana.steps.judging import Exported, judge


@component
def Judge(
    examples: InputArtifact[Examples],
    model: InputArtifact[Model],
    answers: OutputArtifact[Examples],
    code_digest: Parameter[str],
) -> None:
    with reading(model.uri) as folder:
        found = judge(Exported(folder), read_annotated(examples.uri))
    cells = ({"label": json.dumps(a.true), "answer": json.dumps(a.predicted)} for a in found)
    write_splits(answers, {"eval": map(serialize, cells)})
    write_report(answers.uri, found)


def read_answers(uri: str) -> list[Answer]:
    return [Answer.from_json(*fields) for fields in read_report(uri)]
