"""MIME mail, mailboxes and saved web archives: each message's headers and body, then each attachment as any file."""

import mimetypes
import re
from email import message_from_bytes, policy
from email.message import Message

from errands.files.documents import limits
from errands.files.documents.archives import check_depth, read_inner
from errands.files.documents.builder import DocumentBuilder, one_line
from errands.files.documents.model import InputFile
from errands.files.documents.text import decode, text_of

_HEADERS = ("From", "Reply-To", "To", "Cc", "Bcc", "Date", "Subject")
_NEXT_MESSAGE = re.compile(rb"^From \S+ .*\d:\d\d.*\n", re.MULTILINE)
# Spaces at the end of these lines, as copying leaves them, would keep a part from being decoded.
_PADDED = re.compile(rb"^(content-transfer-encoding:[ \t]*[\w-]+|)[ \t]++(?=\r?$)", re.IGNORECASE | re.MULTILINE)
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_WIDER = {"gb2312": "gb18030", "gbk": "gb18030", "ks_c_5601-1987": "cp949", "iso-8859-1": "cp1252"}


def read(source: InputFile, builder: DocumentBuilder) -> None:
    """Read one message, or each message of an mbox file."""
    check_depth(builder)
    data = source.data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if b"\0" in data[:4]:  # An editor saved it as UTF-16.
        data = decode(source.data)[0].lstrip().encode()
    data = _PADDED.sub(rb"\1", data)
    messages = _NEXT_MESSAGE.split(data)[1:] if _NEXT_MESSAGE.match(data) else [data]
    for number, message in enumerate(messages, 1):
        if len(messages) > 1:
            builder.heading(f"Message {number} of {len(messages)}")
        _message(message_from_bytes(message, policy=policy.default), builder)


def _message(message: Message, builder: DocumentBuilder) -> None:
    for name, value in message.raw_items():
        if name.title() in _HEADERS:
            # Read as free text, an address or a date that is malformed is still shown whole.
            raw = decode(" ".join(value.split()).encode(errors="surrogateescape"))[0]
            builder.write(f"{name.title()}: {one_line(str(policy.default.header_factory('Subject', raw)))}")
    builder.write("")
    _part(message, builder)


def _part(part: Message, builder: DocumentBuilder) -> None:
    kind, content = part.get_content_type(), part.get_payload()
    if kind in _ENCRYPTED:
        builder.write("[encrypted or sealed content]")
        builder.note_unchecked("Encrypted or sealed mail was not read; save it again from a program that opens it.")
    elif not isinstance(content, list):
        _content(part, builder)
    else:
        inner = [each for each in content if isinstance(each, Message)]
        for each in _shown_alternatives(inner) if kind == "multipart/alternative" else inner:
            if kind in ("message/rfc822", "message/global"):
                builder.heading("Attached message")
                _message(each, builder)
            else:
                _part(each, builder)
    if part.defects:
        builder.note_unchecked("The mail is malformed or cut short, so some of it may be missing.")


def _shown_alternatives(parts: list[Message]) -> list[Message]:
    """A mail program shows the last version, which is the richest, and an invitation beside it."""
    invitations = [each for each in parts if each.get_content_type() == "text/calendar"]
    return [*[each for each in parts if each not in invitations and each.get_payload()][-1:], *invitations]


def _content(part: Message, builder: DocumentBuilder) -> None:
    kind, name, payload = part.get_content_type(), part.get_filename(), part.get_payload(decode=True)
    data = payload if isinstance(payload, bytes) else b""
    if not name and kind != "text/html" and part.get_content_maintype() in ("text", "multipart"):
        builder.write(_text(part, data, builder).rstrip())
    elif not name and kind == "text/html":
        read_inner("body.html", lambda: _text(part, data, builder).encode(errors="replace"), builder)
    elif builder.members >= limits.MEMBERS_READ:
        builder.note_unchecked(f"Attachments past the first {limits.MEMBERS_READ} were not read.")
    else:
        builder.members += 1
        name = one_line(name or f"unnamed{mimetypes.guess_extension(kind) or ''}")
        if part.get_content_maintype() == "text" and part.get_content_charset() not in (None, "us-ascii", "utf-8"):
            data = _text(part, data, builder).encode(errors="replace")
        with builder.part(name, following=1):
            builder.heading(f"Attachment: {name} ({len(data):,} bytes)")
            read_inner(name, lambda: data, builder)


def _text(part: Message, data: bytes, builder: DocumentBuilder) -> str:
    charset = part.get_content_charset() or "utf-8"
    try:
        return data.decode(_WIDER.get(charset, charset))
    except (LookupError, UnicodeError):
        with builder.inside("the body"):
            return text_of(data, builder)
