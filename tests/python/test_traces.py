"""Request traces, as they are published and as spreadsheets save them."""

import pickle

import pytest

import gpuperf as gp

AZURE = "TIMESTAMP,ContextTokens,GeneratedTokens\n{},4808,10\n{},31,8\n"


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "t").write_bytes(text if isinstance(text, bytes) else text.encode())
        return gp.Trace.load(tmp_path / "t")

    return load


@pytest.mark.parametrize(
    "text",
    [
        AZURE.format("2023-11-16 23:59:59.9799600", "2023-11-17 00:00:02.4799600"),
        AZURE.format("2024-05-10T00:00:00+00:00", "2024-05-10T02:00:02.5+02:00"),
        AZURE.format("11/16/2023 12:59:59 PM", "11/16/2023 1:00:01.5 PM"),
        AZURE.format("1/2/23 18:17:03", "1/2/23 18:17:05.5"),
        AZURE.format("59:58.0", "00:00.5"),
        AZURE.format("45246.5", "45246.500028935185"),
        "TIMESTAMP;ContextTokens;GeneratedTokens\r\n"
        "16.11.2023 18:17:03,0;4.808;10\r\n16.11.2023 18:17:05,5;31;8\r\n;;\r\n",
        "Timestamp,Model,Request tokens,Response tokens,Total tokens,Log Type\n"
        "5,GPT-4,4808,10,4818,API log\n7.5,a,31,8,39,b",
        'My trace\n\nArrival (ms)\tPrompt tokens\tOutput tokens\n0\t"4,808"\t10\n2500\t31.0\t8\n'.encode("utf-16"),
        '{"timestamp": 40, "input_length": 4808, "output_length": 10}\n'
        '{"timestamp": 2540, "input_length": 31, "output_length": 8}',
        '\ufeff[{"arrival_time": 1787267980.5, "input_toks": 4808, "output_toks": 10, "more": {"a": [1]}},\n'
        ' {"arrival_time": 1787267983, "input_toks": 31, "output_toks": 8}]',
        "time,isl,osl\n1787267980500,4808,10\n1787267983000,31,8",
    ],
)
def test_each_spelling_gives_the_same_requests(load, text):
    trace = load(text)
    assert list(trace.arrivals) == pytest.approx([0, 2.5], abs=1e-5)
    assert (list(trace.prompt_tokens), list(trace.output_tokens)) == ([4808, 31], [10, 8])


def test_what_a_spreadsheet_lost_is_said(load):
    assert "lost their hours" in load(AZURE.format("17:04.0", "17:04.1")).assumptions[0]
    assert "no seconds" in load(AZURE.format("11/16/2023 18:17", "11/16/2023 18:18")).assumptions[0]


def test_hashes_are_read_from_lists_and_from_cells(load):
    line = '{"input_length": 900, "output_length": 1, "hash_ids": [70, %d]}\n'
    assert load(line % 5 + line % -6).hashes == [[0, 1], [0, 2]]
    assert load('input_length,output_length,hash_ids\n9,1,"[70, 5]"\n9,1,70 6').hashes == [[0, 1], [0, 2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,isl,osl\n5,1,1\n4,1,1", "t:3: it arrives 1 s before the row above; sort by time"),
        ("time,isl,osl\n-5,1,1", "t:2: time is negative"),
        ("isl,osl\n# a comment\n#DIV/0!,1\n5,1", 't:3: isl: "#DIV/0!" is not a whole number'),
        ("isl,osl\n5,-1", "t:2: osl is negative"),
        ("isl,osl\n5,1.5", 't:2: osl: "1.5" is not a whole number'),
        ("isl,osl\n5,5000000000", "t:2: osl: 5,000,000,000 tokens is over the limit"),
        ("isl,prompt_tokens,osl\n1,1,1", "both isl and prompt_tokens could be the prompt column"),
        (AZURE.format("1/2/2023 18:17", "1/3/2023 18:17"), "t:2: timestamp: .* could have the day or the month first"),
        (AZURE.format("2023-11-16 18:17", "soon"), 't:3: timestamp: "soon" is not a date and time'),
        ('{"isl": 1, "osl": 1}\n{"isl": 1, "osl" 1}', "t:2:18: not JSON"),
        ('{"isl": 1, "osl": 1}\n\n{"isl": 1}', "t:3: osl is missing"),
        ('{"isl": 1, "osl": true}', "t:1: osl: .* is not a whole number"),
        ('{"a":' * 100_000, "t:1: it is nested too deeply"),
        ("t,running\n1,2", "no line is a header with prompt and output tokens"),
        ("", "no line is a header"),
    ],
    ids=lambda each: each[:30],
)
def test_a_bad_row_is_named(load, text, message):
    with pytest.raises(gp.ParseError, match=message):
        load(text)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"output_tokens": [1]}, "2 prompt_tokens and 1 output_tokens"),
        ({"output_tokens": [1, -1]}, r"output_tokens\[1\] is negative"),
        ({"arrivals": [2, 1]}, r"arrivals\[1\] is before"),
        ({"arrivals": [0, float("nan")]}, r"arrivals\[1\] is nan"),
    ],
)
def test_bad_columns_are_named(columns, message):
    with pytest.raises(gp.ArgumentError, match=message):
        gp.Trace(**{"prompt_tokens": [1, 1], "output_tokens": [1, 1]} | columns)


def test_a_trace_is_sliced_and_pickled():
    trace = gp.Trace(prompt_tokens=[1, 2, 3], output_tokens=[4, 5, 6], hashes=[[7], [], [8, 9]])
    assert pickle.loads(pickle.dumps(trace[1:])) == gp.Trace(
        prompt_tokens=[2, 3], output_tokens=[5, 6], hashes=[[], [8, 9]]
    )


@pytest.mark.parametrize(
    ("name", "count", "second_arrival"),
    [
        ("azure_2023_code.csv", 8819, 0.052),
        ("azure_2023_conv.csv", 19366, 4.314579),
        ("mooncake_conversation.jsonl", 12031, 0),
        ("mooncake_synthetic.jsonl", 3993, 0),
        ("vidur_arxiv_summarization.csv", 28257, None),
        ("vllm_rtx4090_llama31_8b_requests.jsonl", 300, 0.2650914),
    ],
)
def test_the_published_traces_are_read_as_they_are(measurements, name, count, second_arrival):
    trace = gp.Trace.load(measurements / "data/traces" / name)
    assert (len(trace), trace.assumptions) == (count, ())
    assert (trace.arrivals and trace.arrivals[1]) == pytest.approx(second_arrival, abs=1e-6)
