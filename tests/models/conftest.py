from contextlib import ExitStack

import pytest

from errands.models.client import ModelClient
from errands.models.endpoints import PROVIDERS
from tests.support.endpoint import ScriptedEndpoint


@pytest.fixture(autouse=True)
def no_ambient_keys(monkeypatch):
    for variable in ("OPENAI_BASE_URL", *(provider.key_variable for provider in PROVIDERS.values())):
        if variable:
            monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def serve():
    """Starts a scripted endpoint that lasts as long as the test."""
    with ExitStack() as stack:
        yield lambda *steps, **options: stack.enter_context(ScriptedEndpoint(*steps, **options))


@pytest.fixture
def waits():
    """The seconds that the clients from `connect` would have slept."""
    return []


@pytest.fixture
def connect(waits):
    """Makes a client that never really sleeps."""
    with ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(ModelClient(*args, **{"sleep": waits.append, **options}))
