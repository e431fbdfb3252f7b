"""The public API. A name or a parameter, once here, stays in every later release."""

import inspect

import wsserver

ERRORS = [
    "ApprovalRequired",
    "BreakingChange",
    "Conflict",
    "ModelError",
    "Untested",
    "Forbidden",
    "InvalidPrompt",
    "Unauthorized",
    "InternalError",
    "InvalidArguments",
    "LimitExceeded",
    "NotFound",
    "ProtocolError",
    "SetupError",
    "TimedOut",
    "Unavailable",
    "WsserverError",
]
PARAMETERS = {
    "Argument": "name description type required default choices suggestions",
    "Audio": "data mime_type",
    "Image": "data mime_type",
    "Limits": """max_message_bytes max_message_values max_batch_calls max_render_bytes
        max_loop_steps max_file_bytes max_attachment_bytes max_upload_bytes max_push_prompts
        max_suspended_calls max_connections
        max_completion_rate max_model_calls max_answer_tokens rate_limit call_seconds
        model_seconds stall_seconds drain_seconds""",
    "Message": "role content original cache",
    "Prompt": "name digest title description tags arguments version",
    "Registry": "folder store format limits",
    "Resource": "uri data mime_type",
    "ResourceLink": "uri name mime_type",
    "Result": "name description messages digest version config ignored missing label key "
    "read_settings",
    "Server": "host port is_secure",
    "serve": """registry host port tools tokens public allow_hosts allow_origins tls_cert tls_key
        protect webhooks webhook_secret models require_tests oidc_issuer oidc_client_id
        oidc_client_secret public_url sign_in_hours""",
    "Change": "revision put deleted reset",
    "from_bundle": "path label",
    "connect": "url token timeout heartbeat name",
    "connect_blocking": "url token timeout heartbeat name",
}
# Typed dictionaries.
RESULTS = """Clients Comparison Diff Finding History HistoryEntry Move PromptSource PullReport
    PushReceipt Receipt Revision Rollout Stats Status Answer Verdict Proposal"""
# Made only by the library, so their constructors are not public.
HANDLES = ["BlockingClient", "Client", "Replica"]
CLIENT = """archive archived batch changes complete diff get history is_connected list promote
    promote_all publish pull push replica rollback source status unlabel clients compare revert
    revisions stats wait run test report proposals proposal approve reject pause"""
MEMBERS = {
    "Argument": "",
    "Limits": "",
    "Registry": "get list prompt",
    "Result": "request settings text to_anthropic to_openai to_openai_responses trace_attributes",
    "Client": CLIENT,
    "BlockingClient": f"{CLIENT} close",
    "Replica": """close is_live label list needs_server render revision stale_reason stale_since
        when_live when_live_blocking""",
    "Server": "http_url serve_forever url",
}


def test_the_names():
    assert sorted(wsserver.__all__) == sorted([*ERRORS, *PARAMETERS, *HANDLES, *RESULTS.split()])
    assert all(issubclass(getattr(wsserver, name), wsserver.WsserverError) for name in ERRORS)


def test_their_parameters():
    for name, parameters in PARAMETERS.items():
        assert list(inspect.signature(getattr(wsserver, name)).parameters) == parameters.split()


def test_their_members():
    for name, members in MEMBERS.items():
        found = {each for each in dir(getattr(wsserver, name)) if not each.startswith("_")}
        assert found - set(PARAMETERS.get(name, "").split()) == set(members.split()), name
