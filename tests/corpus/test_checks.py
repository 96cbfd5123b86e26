import pytest

import sana
from sana.cli.main import main
from support import reviews, write_csv, write_cues


@pytest.fixture
def check(tmp_path):
    def check(rows, test=None, **options):
        test = test and write_csv(tmp_path / "test.csv", test)
        report = sana.check(write_csv(tmp_path / "train.csv", rows), test=test, **options)
        return report | {"said": "\n".join(report["warnings"])}

    return check


def test_spellings_of_a_class_are_joined_with_a_notice(check):
    labels = ["1", "1.0", "1.0", "Spam", "Spam", "spam ", "007", "7", "1.10", "1.1"]
    report = check([(f"text {index}", label) for index, label in enumerate(labels)])
    assert report["labels"] == {"007": 1, "1": 3, "1.1": 1, "1.10": 1, "7": 1, "Spam": 3}
    assert '"1", "1.0" are one class' in report["said"]
    assert '"Spam", "spam" are one class' in report["said"]


def test_full_width_invisible_and_dotted_spellings_are_joined(check):
    labels = ["ham", "ham", "ｈａｍ", "ham.", "h\u200bam", "other"]
    assert check([("text", label) for label in labels])["labels"] == {"ham": 5, "other": 1}


@pytest.mark.parametrize(
    "form",
    [
        "**{}**",
        '"{}".',
        "`{}`",
        "“{}”",
        "_{}_",
        "Label: {}",
        "**Category:** '{}'",
        "<label>{}</label>",
    ],
)
def test_what_a_language_model_puts_around_a_label_is_no_class(check, form):
    labels = ["spam", form.format("spam"), form.format("spam"), "*", "**", "A*", "A"]
    report = check([(f"text {index}", label) for index, label in enumerate(labels)])
    assert report["labels"] == {"spam": 3, "*": 1, "**": 1, "A*": 1, "A": 1}


@pytest.mark.parametrize("wordy", ["spam (I think)", "The label is spam", "spam - it sells pills"])
def test_a_label_with_a_remark_is_named(check, wordy):
    assert f'"{wordy}" is read as one class' in check([("a", "spam"), ("b", wordy)])["said"]


def test_one_class_is_named_before_training(check, tmp_path):
    assert 'only one class, "a"' in check([("x", "a"), ("y", "a")])["errors"][0]
    with pytest.raises(sana.SanaError, match='only one class, "a"'):
        sana.train(tmp_path / "train.csv", tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_lone_rows_conflicts_overlap_and_unseen_labels(check):
    rows = [*reviews(10), ("odd", "postive"), ("Same  text", "pos"), ("same text", "neg")]
    report = check(rows, test=[rows[0], ("new", "POS"), ("other", "neutral")])
    assert '"postive" (line 12)' in report["said"]
    assert report["conflicting_texts"] == 1
    assert (report["test"]["shared_texts"], report["test"]["unseen_labels"]) == (1, ["neutral"])
    assert '"neutral" (line 4)' in report["said"]


def test_too_many_classes(check):
    with pytest.raises(sana.SanaError, match="limit of 5,000 classes"):
        check([("text", f"class {index}") for index in range(5001)])


def test_lexicon_coverage(check, tmp_path):
    coverage = check(reviews(60), lexicon=write_cues(tmp_path / "cues.txt"))["lexicon"]
    assert (coverage["row_coverage"], coverage["unmatched"]) == (1, ["unheard"])
    (tmp_path / "cues.txt").write_text("gut\nschlecht\n")
    with pytest.raises(sana.SanaError, match="No entry of"):
        check(reviews(60), lexicon=tmp_path / "cues.txt")


def test_the_first_rows_are_shown_as_read(check, tmp_path, capsys):
    report = check([("one\x1b", "Spam"), ("two", "spam"), ("three", ""), *reviews(9)])
    assert (len(report["sample"]), report["multi_label"]) == (5, False)
    assert report["sample"][0]["label"] == report["sample"][1]["label"]
    assert report["sample"][2] == {"text": "three", "label": None}
    report = check([("one\x1b", "b|a"), ("two", "a"), ("three", "b"), ("four", "")])
    assert (report["sample"][0]["label"], report["multi_label"]) == (["a", "b"], True)
    assert main(["check", str(tmp_path / "train.csv")]) == 0
    printed = capsys.readouterr().out
    assert '"one " -> "a", "b"' in printed
    assert '"four" -> no label applies' in printed


def test_each_category_is_shown_with_its_class(tmp_path, capsys):
    rows = [("Great", "the film", "pos"), ("So", "dull", "neg"), ("A", "film", "neg")]
    data = write_csv(tmp_path / "data.csv", rows, ["title", "body", "label"])
    (words := tmp_path / "words.csv").write_text("word,category\ngreat,POS\ngood,POS\ndull,mood\n")
    found = sana.check(data, lexicon=words, read=sana.ReadOptions(text_column="title,body"))
    assert found["lexicon"]["categories"] == {"POS": 2, "mood": 1}
    assert found["lexicon"]["classes"] == {"POS": "pos", "mood": None}
    assert found["lexicon"]["matched_texts"] == 2
    assert main(["check", str(data), "--lexicon", str(words)]) == 0
    printed = capsys.readouterr().out
    assert 'Category "POS": 2 entries, for the class "pos"' in printed
    assert 'Category "mood": 1 entry, for no class' in printed
