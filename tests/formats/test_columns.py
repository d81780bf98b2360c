import random

import pyarrow as pa
import pytest

from errands.formats.parquet.columns import column_of
from errands.formats.parquet.writing import schema_of

CHOICES = {
    pa.string(): ["", "plain", "naïve 🙂", "密钥".encode()],
    pa.int64(): [0, -1, 2**62],
    pa.float64(): [0.0, 0.25, 1],
    pa.bool_(): [True, False],
    pa.timestamp("us", "UTC"): [0, 1_700_000_000_123_456],
}


def drawn(rng, kind):
    if pa.types.is_struct(kind):
        return tuple(drawn(rng, field.type) for field in kind)
    if pa.types.is_list(kind):
        return [drawn(rng, kind.value_type) for _ in range(rng.randint(0, 2))]
    return rng.choice([None, *CHOICES[kind]])


@pytest.mark.parametrize("subset", ["trajectories", "episodes"])
def test_a_column_is_the_one_that_arrow_makes(subset):
    rng = random.Random(0)
    for kind in schema_of(subset).types:
        for size in range(19):
            values = [drawn(rng, kind) for _ in range(size)]
            column = column_of(values, kind)
            column.validate(full=True)
            assert column.equals(pa.array(values, kind))
