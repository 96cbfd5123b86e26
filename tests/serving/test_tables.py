import tensorflow as tf

import sana


def is_held(table):
    try:
        tf.raw_ops.LookupTableSizeV2(table_handle=table)
    except tf.errors.NotFoundError:
        return False
    return True


def test_loading_again_frees_the_tables_of_dropped_models_and_no_others(exported):
    kept, dropped = sana.load(exported), sana.load(exported)
    before, tables = kept.predict(["a good film"]), dropped._load.tables
    assert tables
    assert all(map(is_held, tables))
    del dropped
    sana.load(exported)
    assert not any(map(is_held, tables))
    assert kept.predict(["a good film"]) == before
