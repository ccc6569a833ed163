"""Checks requests, one {"api": .., "body": ..} on each line, against the types of the vendors' SDKs."""

import collections
import collections.abc
import functools
import json
import sys
import types
import warnings
from typing import Literal, Union

import pydantic
from anthropic.types import MessageCreateParams
from google.genai import types as gemini
from openai.types.chat import CompletionCreateParams
from typing_extensions import get_args, get_origin, get_type_hints, is_typeddict

hints = functools.cache(get_type_hints)


def is_required(kind, name):
    # With postponed annotations, `__required_keys__` does not see `Required`.
    return name in kind.__required_keys__ and kind.__total__ or "Required[" in str(kind.__annotations__[name])[:40]


def fits(value, kind):
    """Pydantic would check an `Iterable` only once it is read, and would let unknown keys through."""
    origin, arguments = get_origin(kind), get_args(kind)
    if is_typeddict(kind):
        fields = hints(kind)
        return (
            isinstance(value, dict)
            and all(name in fields and fits(field, fields[name]) for name, field in value.items())
            and all(name in value for name in fields if is_required(kind, name))
        )
    if origin in (Union, types.UnionType):
        return any(fits(value, argument) for argument in arguments)
    if origin is Literal:
        return value in arguments
    if origin in (dict, collections.abc.Mapping):
        return isinstance(value, dict) and all(fits(field, arguments[1]) for field in value.values())
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence):
        return isinstance(value, list) and all(fits(item, arguments[0]) for item in value)
    return kind is object or type(value) is kind or (kind is float and type(value) is int)


def anthropic_takes(body):
    # The SDK is for the version of 2026-10-21, which has dropped these three. The client asks for 2023-06-01.
    sampling = {"temperature": float, "top_p": float, "top_k": int}
    rest = {name: value for name, value in body.items() if not fits(value, sampling.get(name))}
    return fits(rest, MessageCreateParams)


class GeminiRequest(pydantic.BaseModel, extra="forbid"):
    """The SDK has a type for each part, and none for the whole."""

    contents: list[gemini.Content]
    systemInstruction: gemini.Content | None = None
    generationConfig: gemini.GenerationConfig | None = None
    tools: list[gemini.Tool] | None = None
    toolConfig: gemini.ToolConfig | None = None


def gemini_takes(body):
    try:
        with warnings.catch_warnings():
            # An unknown member of an enum is only a warning.
            warnings.simplefilter("error")
            request = GeminiRequest.model_validate_json(json.dumps(body))
    except (pydantic.ValidationError, UserWarning):
        return False
    # The types also take Python's names, so the body must come back as it was.
    return request.model_dump(mode="json", by_alias=True, exclude_none=True) == body


TAKES = {
    "Anthropic": anthropic_takes,
    "Gemini": gemini_takes,
    "OpenAi": lambda body: fits(body, CompletionCreateParams),
}


def spoiled(body):
    """Wrong requests. A check that takes one of them checks nothing."""
    key = "contents" if "contents" in body else "messages"
    yield {**body, "unknown": 1}
    yield {**body, key: [{**body[key][0], "unknown": 1}]}
    yield {name: value for name, value in body.items() if name != key}


def main():
    counts, faults = collections.Counter(), []
    for request in map(json.loads, sys.stdin):
        api, body = request["api"], request["body"]
        counts[api] += 1
        if not TAKES[api](body):
            faults.append(f"{api}'s SDK has no such request: {json.dumps(body)}")
        if any(map(TAKES[api], spoiled(body))):
            faults.append(f"the check for {api} takes a wrong request")
    faults += [f"no request for {api} came" for api in TAKES if not counts[api]]
    print(f"requests checked: {dict(counts)}")
    sys.exit("\n".join(faults) or None)


main()
