"""Hiding: data or names that a reader cannot see."""

import ast
import re
from collections.abc import Iterator
from string import ascii_lowercase

from errands.arena.admission.findings import Hit
from errands.arena.admission.names import LISTS, shown
from errands.arena.admission.operations import is_cipher
from errands.arena.admission.program import Program

_MAX_SCRAMBLED = 160  # Characters in the whole file, so that cutting a blob into pieces does not help.
_MAX_BINARY = 64
_MAX_BYTE_LIST = 300
_MAX_NUMBER_BITS = 512
_SPELT_OUT = 4
_VARIED = 12

_RUN = re.compile(r"[!-~]{32,}")
_ONE_ALPHABET = re.compile(r"[0-9a-fA-F]{72,}|[A-Z2-7]{72,}|[A-Za-z0-9+/]{200,}")
_HEX_LINE = re.compile(r"[0-9a-fA-F]{32,}")
_WORD = re.compile(r"[a-z]{4,}")
_CASE_CHANGE = re.compile(r"[a-z]\d?[A-Z]")
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1a\x7f-\x9f\u200b-\u200f\u2060-\u2064\ue000-\uf8ff\U000e0000-\U000e01ef]")


def blobs(program: Program) -> Iterator[Hit]:
    """Long runs of characters that are not words."""
    for built in (False, True):
        scrambled = unseen = 0
        for text in {each.text: each for each in program.texts if each.built == built}.values():
            if built and len(set(text.text)) < _VARIED:
                continue  # Padding, as in `"0" * 200`.
            scrambled += sum(map(_scrambled_length, _RUN.findall(text.text)))
            unseen += len(_UNSEEN.findall(text.text))
            if scrambled > _MAX_SCRAMBLED or unseen > _MAX_BINARY:
                yield Hit("blob", text.line, "a long run of characters that are not words")
                return


def packed_numbers(program: Program) -> Iterator[Hit]:
    for node in program.all(ast.expr):
        match node:
            case ast.Constant(value=int(number)) if number.bit_length() > _MAX_NUMBER_BITS:
                yield Hit("blob", node.lineno, "a very long number")
            case ast.List(elts=items) | ast.Tuple(elts=items) if len(items) > _MAX_BYTE_LIST:
                if all(isinstance(item, ast.Constant) and item.value in range(256) for item in items):
                    yield Hit("blob", node.lineno, f"a list of {len(items):,} bytes")


def decoded_constants(program: Program) -> Iterator[Hit]:
    """Decoding what a tool returns is ordinary. Decoding what the file itself holds serves only to hide it."""
    for call in program.all(ast.Call):
        if call.args and any(isinstance(value, str | bytes) and value for value in program.values(call.args[0])):
            if isinstance(call.func, ast.Attribute) and call.func.attr == "decompress":
                yield Hit("blob", call.lineno, "a constant is decompressed")
            for path in program.paths(call.func):
                if path in LISTS["decoders"]:
                    yield Hit("blob", call.lineno, f"a constant is passed to {shown(path)}")
                elif path in ("codecs.decode", "codecs.encode"):
                    names = [*call.args[1:], *(keyword.value for keyword in call.keywords)]
                    for codec in filter(is_cipher, (text for name in names for text in program.strings(name))):
                        yield Hit("blob", call.lineno, f"a constant is in {codec}")


def spelt_out(program: Program) -> Iterator[Hit]:
    """Words that are made from character codes, or written backwards."""
    for text in program.texts:
        if (
            not text.built
            or not re.search(rf"[A-Za-z_]{{{_SPELT_OUT}}}", text.text)
            or text.text.lower() in ascii_lowercase
        ):
            continue
        match text.node:
            case ast.Subscript(slice=ast.Slice(step=ast.UnaryOp(op=ast.USub()))):
                yield Hit("obfuscation", text.line, f'"{text.text}" is written backwards')
            case ast.Call(args=[ast.expr() as codes]) if _is_from_codes(program, text.node, codes):
                yield Hit("obfuscation", text.line, f'"{text.text}" is made from character codes')


def _is_from_codes(program: Program, call: ast.Call, codes: ast.expr) -> bool:
    if {"builtins.bytes", "builtins.bytearray"}.intersection(program.paths(call.func)):
        return True
    joins = isinstance(call.func, ast.Attribute) and call.func.attr == "join"
    return joins and any("builtins.chr" in program.paths(node) for node in ast.walk(codes))


def _scrambled_length(run: str) -> int:
    """How much of a run is encoded data. A regular expression or an address has words, or few changes of case."""
    is_wordy = sum(map(len, _WORD.findall(run))) > 0.4 * len(run) or run.count("|") > len(run) / 16
    if not is_wordy and len(_CASE_CHANGE.findall(run)) > len(run) / 18 and len(set(filter(str.isalpha, run))) > 14:
        return len(run)
    if _HEX_LINE.fullmatch(run) and len(set(run)) > 4:
        return len(run)
    return sum(map(len, _ONE_ALPHABET.findall(run)))
