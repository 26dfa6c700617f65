"""Passes recorded requests and commands through vLLM's own classes. It runs beside vLLM's files."""

import base64
import io
import json
import os
import sys
from collections import Counter
from pathlib import Path

os.environ |= {"VLLM_TARGET_DEVICE": "cpu", "VLLM_NO_USAGE_STATS": "1"}

import xgrammar
from fastapi import UploadFile
from vllm.entrypoints.common.cli_args import make_arg_parser, validate_parsed_serve_args
from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
from vllm.entrypoints.speech_to_text.transcription.protocol import TranscriptionRequest
from vllm.utils.argparse_utils import FlexibleArgumentParser
from vllm.v1.structured_output.backend_xgrammar import has_xgrammar_unsupported_json_features


def check_chat(body):
    request = ChatCompletionRequest.model_validate(body)
    assert not request.model_extra, f"vLLM would ignore {request.model_extra}"
    for message in request.messages:
        if not isinstance(message["content"], str):
            assert len(list(message["content"])) == 2  # parts are validated only as they are read
    return json.dumps(request.response_format.json_schema.json_schema)


def check_transcription(form, wav):
    upload = UploadFile(io.BytesIO(wav), filename="audio.wav")
    request = TranscriptionRequest.model_validate(form | {"file": upload})
    assert not request.model_extra, f"vLLM would ignore {request.model_extra}"
    # Only MOSS gets a cap, and a prompt would replace its instruction.
    assert bool(request.max_completion_tokens) != bool(request.prompt)


def check_schema(text):
    assert not has_xgrammar_unsupported_json_features(json.loads(text)), text
    xgrammar.Grammar.from_json_schema(text)


def refuses(check, *arguments):
    try:
        check(*arguments)
    except (AssertionError, ValueError, SystemExit):
        return True
    return False


def main(path):
    sent = json.loads(path.read_bytes())
    schemas = set()
    for request in sent["requests"]:
        if request["stage"] == "timeline":
            check_transcription(request["body"], base64.b64decode(request["wav"]))
        else:
            schemas.add(check_chat(request["body"]))
    for schema in schemas:
        check_schema(schema)
    parser = make_arg_parser(FlexibleArgumentParser())
    for _, *arguments in sent["commands"]:
        validate_parsed_serve_args(parser.parse_args(arguments))

    # The checks must be able to fail.
    assert refuses(check_chat, sent["requests"][-1]["body"] | {"guided_json": {}})
    assert refuses(check_transcription, sent["requests"][0]["body"] | {"max_new_tokens": 9}, b"")
    assert refuses(check_schema, '{"type": "array", "uniqueItems": true}')
    stages = dict(Counter(request["stage"] for request in sent["requests"]))
    print(f"vLLM accepts {stages}, {len(schemas)} schemas, {len(sent['commands'])} commands")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
