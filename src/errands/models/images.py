"""Counting generated images against a run's caps, and in an episode's usage."""

from dataclasses import dataclass

from errands.core.codec import JsonObject
from errands.models.billing import bill_image
from errands.models.endpoints import Endpoint
from errands.models.meter import Meter
from errands.models.recorder import Recorder


@dataclass(frozen=True)
class ImageAccount:
    """Where one episode's calls to the image model are charged."""

    meter: Meter
    recorder: Recorder

    def charge(self, endpoint: Endpoint, prompt: str, response: object, seconds: float) -> None:
        """Count one reply of the images API. The track gets the prompt and the usage, but not the picture."""
        usage = bill_image(endpoint, response)
        self.meter.add(usage)
        request: JsonObject = {"messages": [{"role": "user", "content": prompt}]}
        self.recorder.add("image", endpoint.model, request, usage, seconds)
