"""Pictures in a conversation. Endpoints take them only in user messages, never in a tool's result."""

from errands.core.codec import JsonObject, decode, encode
from errands.core.pictures import take_pictures


def take_images(result: JsonObject) -> tuple[JsonObject, list[JsonObject]]:
    """A tool message with labels in place of its pictures, and the pictures."""
    if '"images"' not in result["content"]:
        return result, []
    observation, images = take_pictures(decode(result["content"]))
    return {**result, "content": encode(observation).decode()} if images else result, images


def image_message(images: list[JsonObject], caption: str) -> JsonObject:
    """The user message that shows pictures. Their labels stay in the results, since a file may have chosen them."""
    urls = [f"data:{image['media_type']};base64,{image['data']}" for image in images]
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return {"role": "user", "content": [{"type": "text", "text": caption}, *parts]}


def count_images(message: JsonObject) -> int:
    content = message.get("content")
    return sum(part.get("type") == "image_url" for part in content) if isinstance(content, list) else 0


def without_images(messages: list[JsonObject], note: str) -> list[JsonObject]:
    return [{**message, "content": note} if count_images(message) else message for message in messages]
