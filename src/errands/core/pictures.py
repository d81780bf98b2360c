"""Pictures in an observation: `images`, each with a `label`, a `media_type` and its `data` in base64."""

from errands.core.codec import JsonObject


def take_pictures(observation: JsonObject) -> tuple[JsonObject, list[JsonObject]]:
    """The observation with labels in place of its pictures, and the pictures. No model can read them as text."""
    images = observation.get("images")
    if not isinstance(images, list) or not all(map(_is_picture, images)):
        return observation, []
    return {**observation, "images": [image.get("label", "") for image in images]}, images


def _is_picture(value: object) -> bool:
    return isinstance(value, dict) and {"media_type", "data"} <= value.keys()
