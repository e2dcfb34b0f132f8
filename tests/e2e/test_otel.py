"""Traces and metrics, as opentelemetry-proto reads them."""

import json
import signal
import socket

import pytest

from collector import attributes, collecting
from harnesses import KEY
from kit import DONE as END_OF_STREAM
from kit import bash, by_prompt, holds_lock, http_error, is_locked, raw, read, repository, until
from scripted_model import Reply, call, chat_chunk, say
from test_reload import HOME_PATCH, rounds, then
from test_subagents import subagent, together
from test_web import allow, engine, search

DONE = say("Done.")
CHAT = "chat deepseek-flash"
TURN = "invoke_agent rein"
CONTENT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
TRACE, PARENT = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
ERROR = 2


@pytest.fixture
def otel(t):
    with collecting(t) as collector:
        yield collector


def total(metric):
    return sum(point.as_double for point in metric.sum.data_points)


@pytest.mark.parametrize("compression", ["none", "gzip"])
@pytest.mark.parametrize("protocol", ["http/protobuf", "http/json"])
def test_a_turn_is_a_trace_and_its_usage_is_counted(t, otel, protocol, compression):
    t.env |= {
        "OTEL_EXPORTER_OTLP_PROTOCOL": protocol,
        "OTEL_EXPORTER_OTLP_COMPRESSION": compression,
    }
    t.env |= {
        "OTEL_RESOURCE_ATTRIBUTES": "team=a%2Cb%FF, service.name=x",
        "OTEL_SERVICE_NAME": "ci",
    }
    usage = {"prompt_tokens": 500, "prompt_cache_hit_tokens": 300, "completion_tokens": 7}
    cached = raw(chat_chunk({"content": "Done."}, "stop", usage=usage), END_OF_STREAM)
    out = t.run([bash("exit 3"), cached], "--json").exits(0)

    assert "otel" not in out.stderr
    assert sorted(each.path for each in otel.posts) == ["/v1/metrics", "/v1/traces"]
    for each in otel.posts:
        assert each.headers.get("Content-Encoding", "none") == compression
        assert each.headers["Content-Type"].endswith(protocol.removeprefix("http/"))
    resource = attributes(otel.traces[0].resource)
    assert (resource["service.name"], resource["team"]) == ("ci", "a,b\ufffd")
    assert otel.tree() == [(TURN, [CHAT, "execute_tool bash", CHAT])]
    turn, first, tool, last = spans = otel.spans()
    assert [span.kind for span in spans] == [1, 3, 1, 3]
    for span in spans:
        assert (span.trace_id, len(span.trace_id), span.status.code) == (turn.trace_id, 16, 0)
        assert attributes(span)["gen_ai.conversation.id"] == out.session
        assert span.start_time_unix_nano < span.end_time_unix_nano <= turn.end_time_unix_nano
    assert attributes(first)["gen_ai.response.finish_reasons"] == ["tool_call"]
    assert attributes(tool)["process.exit.code"] == 3
    assert attributes(tool)["gen_ai.tool.call.id"] == "call_0_0"
    expected = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "deepseek",
        "gen_ai.request.stream": True,
        "gen_ai.usage.input_tokens": 500,
        "gen_ai.usage.cache_read.input_tokens": 300,
        "gen_ai.usage.output_tokens": 7,
    }
    assert expected.items() <= attributes(last).items()

    [metrics] = otel.metrics
    assert total(metrics["gen_ai.client.inference.usage.input_tokens"]) == 1500
    assert total(metrics["rein.cost"]) == pytest.approx(out.result["costUsd"])
    assert "rein.failures" not in metrics
    [times] = metrics["gen_ai.client.inference.duration"].histogram.data_points
    assert times.count == sum(times.bucket_counts) == 2
    assert len(times.bucket_counts) == len(times.explicit_bounds) + 1
    lengths = [span.end_time_unix_nano - span.start_time_unix_nano for span in (first, last)]
    assert times.sum == pytest.approx(sum(lengths) / 1e9)


def test_failures_of_tools_are_apart_from_those_of_providers(t, otel):
    script = [http_error(429, "Slow down.", retry_after="0"), read("absent"), bash("rm x"), DONE]
    t.run(script, "--deny=bash(rm *)").exits(0)
    turn, limited, retried, missing, _, denied, _ = otel.spans()
    assert (turn.status.code, [event.name for event in turn.events]) == (0, ["rein.retry"])
    assert [attributes(span)["rein.request.attempt"] for span in (limited, retried)] == [1, 2]
    assert attributes(limited)["http.response.status_code"] == 429
    assert attributes(limited)["error.type"] == "RATE_LIMIT"
    assert [span for span in otel.spans() if span.status.code == ERROR] == [
        limited,
        missing,
        denied,
    ]
    assert "rein.tool.refused" in attributes(denied).keys() - attributes(missing).keys()
    points = otel.metrics[0]["rein.failures"].sum.data_points
    sources = sorted((attributes(each)["rein.failure.source"], each.as_double) for each in points)
    assert sources == [("provider", 1), ("tool", 1), ("tool", 1)]


def test_a_turn_fails_with_its_provider_and_shows_a_fallback(t, otel):
    broken = http_error(402, "Insufficient balance")
    t.run([broken, broken], "--fallback-model=deepseek/deepseek-v4-pro").exits(1)
    assert otel.tree() == [(TURN, [CHAT, "chat deepseek-v4-pro"])]
    [turn] = otel.spans(TURN)
    assert (turn.status.code, attributes(turn)["rein.failure.source"]) == (ERROR, "provider")
    assert [event.name for event in turn.events] == ["rein.fallback"]
    assert total(otel.metrics[0]["rein.failures"]) == 2


def private_run(t):
    t.write("private-name", "private-text")
    thinking = Reply(reasoning="private-thought", calls=read("private-name").calls)
    script = [
        thinking,
        read("private-absent"),
        call("private-tool"),
        http_error(400, "private-why"),
    ]
    t.run(script, task="private-task").exits(1)


def test_there_is_no_content_unless_it_is_asked_for(t, otel):
    private_run(t)
    assert len(otel.spans()) == 8 and otel.spans("execute_tool unknown") and otel.metrics
    assert b"private" not in otel.everything and str(t.root).encode() not in otel.everything


def test_content_is_what_is_new_in_each_request(t, otel):
    t.env[CONTENT] = "true"
    private_run(t)
    first, second, *_ = map(attributes, otel.spans("chat"))
    assert "private-task" in first["gen_ai.input.messages"]
    assert "read" in [each["name"] for each in json.loads(first["gen_ai.tool.definitions"])]
    assert "gen_ai.system_instructions" in first.keys() - second.keys()
    [reply] = json.loads(first["gen_ai.output.messages"])
    assert [part["type"] for part in reply["parts"]] == ["reasoning", "tool_call"]
    [result] = json.loads(second["gen_ai.input.messages"])
    assert result["role"] == "tool" and "private-text" in result["parts"][0]["response"]
    found, absent = otel.spans("execute_tool read")
    assert json.loads(attributes(found)["gen_ai.tool.call.arguments"]) == {
        "file_path": "private-name"
    }
    assert "private-absent" in absent.status.message
    assert "private-why" in otel.spans(TURN)[0].status.message


def test_content_has_secrets_taken_out_before_it_is_cut(t, otel):
    token, odd = "dummy-collector-token", 'dummy"pass\\word-with-escapes'
    t.env |= {CONTENT: "span_only", "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT": "200", "A_PASSWORD": odd}
    t.env["OTEL_EXPORTER_OTLP_HEADERS"] = f"authorization=Bearer%20{token}"
    script = [call("todo_write", **{odd: [odd]}), say("x" * 192 + token + "y" * 100)]
    t.run(script, task=f"Use {KEY} and {token}.").exits(0)
    assert b"dummy" not in otel.everything and KEY.encode() not in otel.everything
    assert b"[secret hidden by rein]" in otel.everything
    [reply] = json.loads(attributes(otel.spans("chat")[1])["gen_ai.output.messages"])
    assert reply["parts"][0]["content"] == "x" * 192 + "[secret …"


@pytest.mark.parametrize("disabled", ["false", "TRUE"])
@pytest.mark.parametrize("sandbox", ["workspace-write", "danger-full-access"])
def test_headers_reach_the_collector_and_no_command(t, otel, sandbox, disabled):
    t.env["OTEL_EXPORTER_OTLP_HEADERS"] = "authorization=Bearer%20dummy-token, team=production"
    t.env |= {"OTEL_EXPORTER_OTLP_METRICS_HEADERS": "x-key=a=b", "OTEL_SDK_DISABLED": disabled}
    t.write("notes", "authorization for production is dummy-token")
    out = t.run([bash("env"), bash("cat notes"), DONE], f"--sandbox={sandbox}").exits(0)
    assert "OTEL_EXPORTER_OTLP_ENDPOINT" in out.results[0] and "HEADERS" not in out.results[0]
    assert out.results[1] == "authorization for production is [secret hidden by rein]"
    sent = {
        each.path: (each.headers["authorization"], each.headers["x-key"]) for each in otel.posts
    }
    expected = {"/v1/traces": ("Bearer dummy-token", None), "/v1/metrics": (None, "a=b")}
    assert sent == (expected if disabled == "false" else {})


def test_each_subagent_is_under_the_call_that_started_it(t, otel):
    repository(t, t.ws)
    calls = [
        subagent("one", "subagent_fork"),
        subagent("two"),
        subagent("six", run_in_background=True),
    ]
    root = [together(*calls), DONE, DONE]
    others = {
        name: [call(tool, pattern="f"), DONE] for name, tool in [("one", "glob"), ("two", "grep")]
    }
    t.run(by_prompt(root, **others, six=[DONE])).exits(0)
    below = {
        attributes(s)["gen_ai.tool.call.id"][-1]: otel.tree(s.span_id)
        for s in otel.spans("execute_tool sub")
    }
    assert below == {
        "0": [("invoke_agent subagent", [CHAT, "execute_tool glob", CHAT])],
        "1": [("invoke_agent subagent", [CHAT, "execute_tool grep", CHAT])],
        "2": [("invoke_agent subagent", [CHAT])],
    }
    assert len({span.trace_id for span in otel.spans("invoke_agent subagent")}) == 1
    tokens = total(otel.metrics[0]["gen_ai.client.inference.usage.input_tokens"])
    assert tokens == 1000 * len(otel.spans("chat"))


def test_the_calls_of_a_program_are_under_it(t, otel):
    program = 'await tools.bash({command: "true"}); await tools.glob({pattern: "*"})'
    t.run([call("run_code", code=program, description="Two"), DONE], "--preset=ptc").exits(0)
    run_code = ("execute_tool run_code", ["execute_tool bash", "execute_tool glob"])
    assert otel.tree() == [(TURN, [CHAT, run_code, CHAT])]


def test_a_summary_is_a_request_with_a_purpose_and_a_replay_is_nothing(t, otel):
    session = t.start(*[bash("seq 3000")] * 3)
    otel.posts.clear()
    t.cli("replay", session, "--check").exits(0)
    assert not otel.posts
    out = t.run([], "--continue", task="/compact").exits(0)
    [span] = otel.spans("chat")
    assert attributes(span)["rein.request.purpose"] == out.side[0].headers["x-rein-purpose"]
    assert attributes(span)["gen_ai.conversation.id"] == session


def test_a_search_counts_and_a_probe_has_no_session(t, otel):
    with engine() as (url, _):
        out = t.run(
            [search(), DONE], t.row("web-search", baseUrl=url, price=400), allow(url), "--json"
        ).exits(0)
    [fee] = map(attributes, otel.spans(TURN)[0].events)
    assert (fee["rein.request.purpose"], fee["rein.usage.cost_usd"]) == ("web-search", 0.4)
    assert total(otel.metrics[0]["rein.cost"]) == pytest.approx(out.result["costUsd"])
    otel.posts.clear()
    t.cli("doctor")
    [probe] = map(attributes, otel.spans())
    assert probe["rein.request.purpose"] == "probe" and "gen_ai.conversation.id" not in probe


def test_a_signal_ends_the_spans_and_they_are_sent(t, otel):
    with t.running([bash(holds_lock())]) as run:
        until(lambda: is_locked(t.ws / "lock"))
        run.process.send_signal(signal.SIGTERM)
        run.wait().exits(143)
    assert otel.tree() == [(TURN, [CHAT, "execute_tool bash"])]
    assert attributes(otel.spans(TURN)[0])["rein.turn.end"] == "aborted"
    assert "rein.failures" not in otel.metrics[0]


def test_a_parent_is_taken_from_the_environment(t, otel):
    t.env |= {"TRACEPARENT": f"00-{TRACE}-{PARENT}-01", "TRACESTATE": "a=b"}
    t.start()
    assert otel.tree(bytes.fromhex(PARENT)) == [(TURN, [CHAT])]
    assert {(span.trace_id.hex(), span.trace_state) for span in otel.spans()} == {(TRACE, "a=b")}


BOTH, METRICS = ["/v1/metrics", "/v1/traces"], ["/v1/metrics"]
UNSAMPLED = {"TRACEPARENT": f"00-{TRACE}-{PARENT}-00"}
RATIO = {"OTEL_TRACES_SAMPLER": "traceidratio"}


@pytest.mark.parametrize(
    ("variables", "paths", "warning"),
    [
        ({"_ENDPOINT": "URL/base/?k=v"}, ["/base/v1/metrics?k=v", "/base/v1/traces?k=v"], ""),
        ({"_ENDPOINT": "", "_TRACES_ENDPOINT": "URL/as/is"}, ["/as/is"], ""),
        ({"OTEL_TRACES_EXPORTER": "none"}, METRICS, ""),
        ({"OTEL_METRICS_EXPORTER": "none", "OTEL_TRACES_EXPORTER": "x, otlp"}, ["/v1/traces"], ""),
        (UNSAMPLED, METRICS, ""),
        (UNSAMPLED | {"OTEL_TRACES_SAMPLER": "always_on"}, BOTH, ""),
        (RATIO | {"OTEL_TRACES_SAMPLER_ARG": "0"}, METRICS, ""),
        (RATIO | {"OTEL_TRACES_SAMPLER_ARG": "half"}, BOTH, "from 0 to 1"),
        ({"_PROTOCOL": "grpc"}, [], "Set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf"),
        ({"_TRACES_PROTOCOL": "grpc"}, METRICS, "4318"),
        ({"OTEL_TRACES_EXPORTER": "zipkin"}, METRICS, "otlp or none"),
        ({"_ENDPOINT": "ADDRESS"}, [], "must start with https://"),
        ({"_HEADERS": "a=dummy%0D%0Ab: c"}, [], "NAME=VALUE"),
        ({"_HEADERS": "Bearer dummy"}, [], "NAME=VALUE"),
        ({"_TIMEOUT": "10s"}, BOTH, "whole number"),
        ({"_COMPRESSION": "zip"}, BOTH, "none, gzip"),
        ({"TRACEPARENT": f"00-{'0' * 32}-{PARENT}-01"}, BOTH, "TRACEPARENT is ignored"),
    ],
)
def test_the_variables_say_what_goes_where(t, otel, variables, paths, warning):
    for name, value in variables.items():
        value = value.replace("URL", otel.url).replace("ADDRESS", otel.url.removeprefix("http://"))
        t.env["OTEL_EXPORTER_OTLP" + name if name.startswith("_") else name] = value
    out = t.run([DONE]).exits(0)
    assert sorted(each.path for each in otel.posts) == paths
    assert out.stderr.count("otel: ") == bool(warning) and warning in out.stderr
    assert "dummy" not in out.stderr


@pytest.mark.parametrize(("preference", "sums"), [("cumulative", [10, 20]), ("delta", [10, 10])])
def test_metrics_are_sent_while_it_runs(t, otel, preference, sums):
    t.env["OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE"] = preference
    t.env["OTEL_METRIC_EXPORT_INTERVAL"] = "1"
    name = "gen_ai.client.inference.usage.output_tokens"
    t.run(by_prompt([bash("true"), then(lambda: until(lambda: otel.metrics))])).exits(0)
    counters = [each[name] for each in otel.metrics if name in each]
    assert [total(counters[0]), total(counters[-1])] == sums
    assert counters[0].sum.aggregation_temporality == (1 if preference == "delta" else 2)


@pytest.mark.parametrize(("status", "is_sent_again"), [(503, True), (401, False)])
def test_a_batch_is_sent_again_only_if_that_may_help(t, status, is_sent_again):
    t.env |= {"OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "1", "OTEL_METRICS_EXPORTER": "none"}
    with collecting(t, lambda number: status if number == 0 else 200) as otel:
        script = [bash("true"), then(lambda: until(lambda: len(otel.posts) > 1))]
        out = t.run(by_prompt(script)).exits(0)
    assert len(otel.spans()) == (4 if is_sent_again else 3)
    assert (f"answered {status}" in out.stderr) != is_sent_again


def test_a_collector_that_never_answers_holds_nothing_up(t):
    t.env |= {"OTEL_BSP_MAX_QUEUE_SIZE": "2", "OTEL_EXPORTER_OTLP_TIMEOUT": "0"}
    with socket.create_server(("127.0.0.1", 0)) as silent:
        t.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = f"http://127.0.0.1:{silent.getsockname()[1]}"
        script = [*(bash(f"echo {n}") for n in range(10)), DONE]
        out = t.run(script, t.row("otel", exitWait="100ms")).exits(0)
    assert out.stderr.count("Spans are being dropped") == 1 and "exitWait" in out.stderr


def test_a_dead_collector_is_named_once_for_each_signal_without_its_address(t):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"http://me:dummy@127.0.0.1:{unanswered.getsockname()[1]}/dummy"
        t.env |= {"OTEL_EXPORTER_OTLP_ENDPOINT": address, "OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "1"}
        out = t.run([bash("true"), DONE]).exits(0)
    assert out.stderr.count("were not exported") == 2 and "dummy" not in out.stderr


def test_no_span_is_lost_or_doubled_when_the_row_is_loaded_again(t, otel):
    edit = then(lambda: t.write(HOME_PATCH, "- {id: otel, merge: {exitWait: 9s}}", t.home))
    out = rounds(t, [bash("true"), edit])
    assert out.events("session/notice") == [{"text": "Reloaded: otel."}]
    assert otel.tree() == [
        (TURN, [CHAT, "execute_tool bash", CHAT]),
        (TURN, [CHAT, "execute_tool update_goal", CHAT]),
    ]
