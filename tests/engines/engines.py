"""Asks three grammar engines whether a model could write a text under a schema.

Each line of input is {"schema": .., "texts": [..]}. Each line of output maps an engine's name to its
verdicts on those texts, or to its error if it cannot compile the schema.
"""

import importlib.util
import json
import os
import sys
import urllib.error
import urllib.request

import tvm_ffi
from llguidance import LLMatcher, LLTokenizer

# Importing xgrammar needs torch. Its native library does not.
folder = importlib.util.find_spec("xgrammar").submodule_search_locations[0]
library = tvm_ffi.load_module(f"{folder}/libxgrammar_bindings.so")
Vocabulary, Compiler, Compiled, Matcher = (
    tvm_ffi.register_object(f"xgrammar.tvm_ffi_binding.{name}")(type(name, (tvm_ffi.Object,), {}))
    for name in ("TokenizerInfo", "GrammarCompiler", "CompiledGrammar", "GrammarMatcher")
)


def xgrammar(schema):
    compiler = Compiler(Vocabulary([], 0, None, None, False), 1, False, -1, False)
    compiled = compiler.compile_json_schema(schema, True, None, None, True, None, False)

    def accepts(text):
        matcher = Matcher(compiled, None, True, -1, None)
        return matcher.accept_string(text.encode(), False) and matcher.is_terminated()

    return accepts


def llguidance(schema):
    tokenizer = LLTokenizer("byte")
    grammar = LLMatcher.grammar_from_json_schema(schema)
    if problem := LLMatcher.validate_grammar(grammar):
        raise ValueError(problem)

    def accepts(text):
        matcher = LLMatcher(tokenizer, grammar, log_level=0)
        return matcher.consume_tokens(tokenizer.tokenize_str(text)) and matcher.is_accepting()

    return accepts


def llama_cpp(schema):
    """The server feeds `generation_prompt` to the grammar, and answers 400 if that refuses it."""
    url = os.environ["LOCAL_MODEL_URL"].removesuffix("/v1") + "/completion"
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def accepts(text):
        body = {"prompt": "a", "json_schema": json.loads(schema), "generation_prompt": text, "n_predict": 1}
        try:
            without_proxy.open(url, json.dumps(body).encode(), timeout=20).close()
        except urllib.error.HTTPError as error:
            if b"Failed to initialize samplers" not in (answer := error.read()):
                raise ValueError(answer) from error
            return False
        return True

    return accepts


def verdicts(engine, schema, texts):
    try:
        return list(map(engine(schema), texts))
    except Exception as error:
        return str(error)


if __name__ == "__main__":
    for line in sys.stdin:
        case = json.loads(line)
        engines = (xgrammar, llguidance, llama_cpp)
        print(json.dumps({engine.__name__: verdicts(engine, **case) for engine in engines}), flush=True)
