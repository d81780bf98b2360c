"""Pictures in a conversation. Endpoints take them only in user messages, never in a tool's result."""

from errands.core.codec import JsonObject, decode, encode


def take_images(result: JsonObject) -> tuple[JsonObject, list[JsonObject]]:
    """A tool message with labels in place of its pictures, and the pictures."""
    if '"images"' not in result["content"]:
        return result, []
    observation = decode(result["content"])
    images = observation.get("images")
    if not isinstance(images, list) or not all(map(_is_picture, images)):
        return result, []
    labels = [image.get("label", "") for image in images]
    return {**result, "content": encode({**observation, "images": labels}).decode()}, images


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


def _is_picture(value: object) -> bool:
    return isinstance(value, dict) and {"media_type", "data"} <= value.keys()
