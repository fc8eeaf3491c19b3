import os

import numpy as np
import pytest

os.environ["MPLBACKEND"] = "Agg"


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def clouds(random):
    return random.normal(size=(40, 3)), random.normal(0.5, size=(30, 3))
