"""MCP content blocks: what a model may see or hear beside the output. Pass one to attach."""

from typing import Any


def text(text: str) -> dict[str, Any]:
    """A block of text."""
    return {"type": "text", "text": text}


def image(mime_type: str, data: bytes) -> dict[str, Any]:
    """An image of a type such as "image/png"."""
    return {"type": "image", "mimeType": mime_type, "data": data}


def audio(mime_type: str, data: bytes) -> dict[str, Any]:
    """Sound of a type such as "audio/wav"."""
    return {"type": "audio", "mimeType": mime_type, "data": data}


def resource(uri: str, data: str | bytes, mime_type: str | None = None) -> dict[str, Any]:
    """An embedded document, of text or bytes."""
    return {"type": "resource", "resource": {"uri": uri, "text" if isinstance(data, str) else "blob": data} | _typed(mime_type)}


def resource_link(uri: str, name: str, mime_type: str | None = None) -> dict[str, Any]:
    """A pointer to a document."""
    return {"type": "resource_link", "uri": uri, "name": name} | _typed(mime_type)


def _typed(mime_type: str | None) -> dict[str, Any]:
    return {"mimeType": mime_type} if mime_type else {}
