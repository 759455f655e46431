from pathlib import Path

RUN = ("run", "small.yaml", "--all", "-j1")


def test_only_red_cases_run_again_even_after_the_dataset_is_reordered(cli, kernel):
    wrong = kernel("y += config.pad[0] and x.itemsize == 8")
    cli(*RUN, "--impl", wrong, "--jsonl", "first.jsonl")
    again = cli("run", "small.yaml", "--impl", wrong, "--rerun-failed", "first.jsonl", records=True)
    assert (again.status, [case["index"] for case in again.cases]) == (1, [3, 7])
    assert again.records[0]["sweep"] not in Path("first.jsonl").read_text()

    Path("small.yaml").write_text(Path("small.yaml").read_text().replace("[0, 1]", "[1, 0]"))
    mended = cli(*RUN, "--impl", kernel(name="mended.py"), "--rerun-failed", "first.jsonl", records=True)
    assert (mended.status, [case["id"] for case in mended.cases]) == (0, [case["id"] for case in again.cases])

    assert "none of its red cases" in cli(*RUN, "--pad", "0", "--rerun-failed", "first.jsonl").err
    assert cli(*RUN, "--rerun-failed", "first.jsonl", "--jsonl", "first.jsonl").status == 2


def test_a_rerun_of_nothing_verifies_nothing(cli, kernel):
    cli(*RUN, "--impl", kernel(), "--jsonl", "first.jsonl")
    result = cli(*RUN, "--impl", kernel(), "--rerun-failed", "first.jsonl")
    assert result.status == 5
    assert "0 cases red in first.jsonl" in result.out


def test_a_pass_on_a_later_try_is_flaky_and_a_steady_failure_stays(cli, kernel):
    impl = kernel("""
        mark = __file__ + ".hit"
        if config.pad[0] and config.window[0] == 2 and x.itemsize == 4 and not os.path.exists(mark):
            open(mark, "w").close()
            os.abort()
        y += config.pad[0] and config.window[0] == 3 and x.itemsize == 8
    """)
    result = cli(*RUN, "--impl", impl, "--retries", "2", records=True)
    assert (result.status, result.summary["counts"], result.summary["flaky"]) == (
        1,
        {"passed": 7, "failed": 1},
        1,
    )
    assert [case["index"] for case in result.cases if case["flaky"]] == [2]
    assert "passed on try 2; the first try gave crashed" in result.out
    assert "it did not pass in 3 tries" in result.cases[7]["notes"]
