import asyncio
import json

from mcp import Client

from errands.bridges.line import Line
from errands.bridges.mcp.server import build_server
from errands.core.episode import Episode
from errands.core.protocols import Result
from tests.support.counter import Counter


class Gallery(Counter):
    def act(self, name, args, step, group):
        return Result({"images": [{"label": "chart.png", "media_type": "image/png", "data": "AAAA"}]})


def test_a_picture_reaches_the_client_as_an_image_and_not_as_text():
    async def look():
        async with Client(build_server(Line(Episode(Gallery(5, None))))) as client:
            return await client.call_tool("search", {"query": "chart"})

    text, image = asyncio.run(look()).content
    assert json.loads(text.text) == {"images": ["chart.png"]}
    assert (image.mime_type, image.data) == ("image/png", "AAAA")
