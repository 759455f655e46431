import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.space import text_files, yaml_nodes
from kernsweep.harness.space.yaml_nodes import ListNode, Scalar, parse_yaml, read_yaml


@pytest.fixture(autouse=True, params=["libyaml", "python"])
def parser(request, monkeypatch):
    if request.param == "python":
        monkeypatch.setattr(yaml_nodes, "_LOADER", yaml.BaseLoader)


def plain(node):
    if isinstance(node, Scalar):
        return node.text
    if isinstance(node, ListNode):
        return [plain(item) for item in node.items]
    return {name: plain(value) for name, (_, value) in node.entries("it").items()}


def read(text):
    return plain(parse_yaml(text, "f.yaml"))


def test_values_stay_text():
    assert read("[1e-5, no, 010, 1:8:2, 0x3, '2']") == ["1e-5", "no", "010", "1:8:2", "0x3", "2"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be", "cp1252"]
)
def test_encodings_and_line_ends_keep_text_and_places(saved, encoding, newline):
    path = saved(f"a: 1{newline}b:  café{newline}".encode(encoding))
    node = read_yaml(path).fields("it", ("a", "b"))["b"]
    assert (node.text, node.place) == ("café", f"{path}:2:5")


def test_merge_keys_give_way_to_own_keys_and_earlier_sources():
    merged = read("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2, w: 2}\nc: {W: 3, <<: [*a, *b], X: 3}")["c"]
    assert list(merged.items()) == [("w", "3"), ("x", "3"), ("y", "1"), ("z", "2")]


def test_a_long_chain_of_merges_is_not_deep():
    links = "".join(f"- &r{n + 1} {{<<: *r{n}, b: {n}}}\n" for n in range(200))
    assert read("- &r0 {a: 1}\n" + links)[-1] == {"a": "1", "b": "199"}


def test_commas_inside_a_value_do_not_split_it():
    assert read("[(3, 3), (1, 2), 4]") == ["(3,3)", "(1,2)", "4"]
    assert read("{a: (3, 3), b: 1,3,8,8, c: 2}") == {"a": "(3,3)", "b": "1,3,8,8", "c": "2"}


def test_no_break_spaces_are_spaces():
    assert read("a:\n\xa0\xa0b:\xa01") == {"a": {"b": "1"}}


def test_markers_around_one_document_are_fine():
    assert read("%YAML 1.1\n---\na: 1\n...\n---\n") == {"a": "1"}


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
TALL = "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", r"f.yaml:3:1: the key a is repeated .*line 1"),
        ("a-b: 1\nA_B: 2", r"f.yaml:2:1: the key A_B is repeated .*as a-b"),
        ("a:\n\tb: 1", r"f.yaml:2:1: a tab"),
        ("a:\n  b: 1\n\tc: 1", r"f.yaml:3:1: a tab"),
        ("a: [1, 2\nb: 3", r"f.yaml:2:2: not valid YAML.*line 1"),
        ("a: !!python/object/apply:os.getcwd []", r"f.yaml:1:4: the tag !!python/object/apply"),
        ("```yaml\na: 1\n```", r"f.yaml:1:1: a Markdown code fence"),
        ("a: *b", r"f.yaml:1:4: the alias \*b has no anchor"),
        ("a: &a [*a]", r"f.yaml:1:8: the alias \*a has no anchor that ends before it"),
        ("a: {<<: 3}", r"f.yaml:1:5: << merges 3"),
        ("[1]: 2", r"f.yaml:1:1: a key is \[1\]"),
        ("a: 1\n---\nb: 2", r"f.yaml:3:1: a second YAML document"),
        ("# nothing\n", r"f.yaml:1:1: the file is empty"),
        ("a: 1\nb: \x00", r"f.yaml:2:4: the control character"),
        ('a: "\\UFFFFFFFF"', r"f.yaml:1:\d+: not valid YAML"),
        pytest.param("[" * 100_000, r"f.yaml:1:\d+: the nesting .* limit of 64", id="deep"),
        pytest.param(TALL, r"f.yaml:64:\d+: the nesting .* limit of 64", id="deep by aliases"),
        pytest.param(BOMB, r"f.yaml:8:\d+: aliases expand past the limit", id="aliases"),
    ],
)
def test_errors_give_the_place_and_the_cause(text, message):
    with pytest.raises(UsageError, match=message):
        read(text)


def test_limits_on_size(saved, monkeypatch):
    monkeypatch.setattr(yaml_nodes, "MAX_NODES", 10)
    with pytest.raises(UsageError, match="limit of 10 keys and values"):
        read(str([1] * 20))
    monkeypatch.setattr(text_files, "MAX_BYTES", 2**20)
    with pytest.raises(UsageError, match="size limit of 1 MiB"):
        read_yaml(saved("#" * (2**20 + 1)))


def test_files_that_are_not_text(saved, tmp_path):
    with pytest.raises(UsageError, match=r"pool.yaml:.* not valid YAML.* line 2"):
        read_yaml(saved(b"a: 1\n\x81\x8d"))
    with pytest.raises(UsageError, match="cannot be read: Is a directory"):
        read_yaml(tmp_path)


def test_any_text_is_read_or_refused():
    pieces = [
        *"[]{}(),:-#'\"?|!\\\t\n 1a%",
        "&a ",
        "*a",
        "<<: ",
        "\n  ",
        ": ",
        "- ",
        "---\n",
        "\ufeff",
        "\x85",
    ]

    @settings(max_examples=150, derandomize=True, database=None, deadline=None)
    @given(st.lists(st.sampled_from(pieces), max_size=14).map("".join))
    def check(text):
        try:
            read(text)
        except UsageError as error:
            assert str(error).startswith("f.yaml:")

    check()
