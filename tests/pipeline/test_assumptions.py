"""Files that would give a false certificate are refused, or the certificate says so."""

import html
import json

import pytest

import scg

SETUP = {"model": "openai:m", "template": "{prompt}", "max_tokens": 9, "temperature": 1, "top_p": 1}


def problem(k, **keys):
    return {
        "task_id": str(k),
        "prompt": f"Add {k}.\nassert add(1) == {k + 1}",
        "entry_point": "add",
        "canonical_solution": f"def add(n): return n + {k}",
        "test": f"assert add(2) == {k + 2}",
        **keys,
    }


def sample(k, right=True, **keys):
    code = f"def add(n): return {'n' if right else 1} + {k}"
    return {"task_id": str(k), "solution": code, "score": 1, **keys}


@pytest.fixture
def run(write_jsonl, tmp_path, monkeypatch):
    def calibrate(problems, samples, **options):
        paths = write_jsonl("p.jsonl", problems), write_jsonl("s.jsonl", samples)
        usual = {"suite": "given", "score": "given", "max_risk": 0.5, "workers": 1}
        return scg.run(paths[0], samples=paths[1], out=tmp_path, **usual | options).summary

    return calibrate


@pytest.fixture
def warned(tmp_path, caplog):
    """Whether the summary, the report and the gate all say these words, or none does."""

    def says(words):
        caplog.clear()
        scg.Gate.load(tmp_path / "gate.json")
        summary = json.loads((tmp_path / "summary.json").read_text())
        page = html.unescape((tmp_path / "report.html").read_text())
        places = " ".join(summary["certificate"]["warnings"]), page, caplog.text
        (found,) = {words in place for place in places}
        return found

    return says


def test_a_file_of_only_the_right_replies(run, warned):
    problems, kept = list(map(problem, range(12))), list(map(sample, range(5)))
    assert run(problems, kept).certificate.answers_all
    assert warned("7 of the 12 problems have no sample")
    summary = run(problems, kept, missing="wrong")
    assert not summary.certified
    assert (summary.certificate.problems, summary.certificate.wrong) == (12, 7)
    assert summary.counted_as_wrong == tuple(map(str, range(5, 12)))


def test_missing_problems_are_wrong_at_every_threshold(run, warned, tmp_path):
    samples = [sample(k, k < 9, score=20 - k) for k in range(16)]
    certificate = run(map(problem, range(17)), samples, missing="wrong").certificate
    assert certificate.answered_wrong == 1 + sum(
        s["score"] >= certificate.threshold for s in samples[9:]
    )
    assert not warned("have no sample")
    assert len(scg.Gate.load(tmp_path / "gate.json").file.scores) == 16


def test_tests_that_the_prompt_shows_are_no_labels(run, warned):
    def shown(count):
        return [problem(k, test=f"assert add( 1 ) == {k + 1}") for k in range(count)] + [
            problem(k) for k in range(count, 6)
        ]

    with pytest.raises(scg.InputError, match=r"3 of the 6 problems .* prompt does not show"):
        run(shown(3), map(sample, range(6)))
    run(shown(1), map(sample, range(6)))
    assert warned("1 of the 6 problems were not fuzzed")


@pytest.mark.slow
def test_samples_that_are_sorted_best_first(run, warned):
    problems = list(map(problem, range(8)))
    mixed = [sample(k, (k + place) % 3 == 0) for k in range(8) for place in range(3)]
    run(problems, mixed, max_risk=0.95)
    assert not warned("sorted best first")
    best_first = [sample(k, place == 0) for k in range(8) for place in range(3)]
    assert run(problems, best_first).base_risk == 0
    assert warned("the first passes in 8 of 8 problems, and chance would give 3")
    picked = run(problems, best_first, pick="random", max_risk=0.95)
    assert picked.base_risk > 0.3
    assert not warned("sorted best first")
    assert run(problems, best_first, pick="random", max_risk=0.95) == picked
    with pytest.raises(scg.InputError, match="--pick random is for plain samples"):
        run(problems, best_first, pick="random", strategy="consensus")


def test_copies_and_groups_count_once(run):
    problems = [
        problem(1),
        problem(1, task_id="comment", canonical_solution="def add(n): return n + 1  # again"),
        problem(1, task_id="spaced", prompt="ADD  1.\n\nassert add(1)==2"),
        problem(1, task_id="renamed", prompt="Add 1.\nassert plus(1) == 2", entry_point="plus")
        | {"canonical_solution": "def plus(n): return n + 1", "test": "assert plus(2) == 3"},
        problem(2, group=7),
        problem(3, Group=" 7"),
        problem(4, group=""),
        problem(5, group=""),
    ]
    summary = run(problems, [sample(0, task_id=one["task_id"]) for one in problems])
    copies = dict.fromkeys(("comment", "spaced", "renamed"), "it repeats 1")
    assert summary.uncalibrated == copies | {"3": "it repeats 2"}
    assert summary.certificate.problems == 4


def test_reworded_copies_are_noticed_by_their_reference(run, warned):
    problems = [problem(1, task_id=str(k), prompt=f"Add one, take {k}.") for k in range(6)]
    run(problems, [sample(1, task_id=str(k)) for k in range(6)])
    assert warned("5 of the 6 problems have the same reference")


@pytest.mark.slow
@pytest.mark.parametrize("change", [{"max_risk": 0.6}, {"seed": 1}, {"size": 12}])
def test_a_second_look_at_the_same_problems(run, warned, change):
    def look(size=6, first=0, **options):
        tasks = range(first, first + size)
        return run(map(problem, tasks), map(sample, tasks), **options)

    assert look() == look()
    look(first=100, max_risk=0.7)
    assert not warned("The cache has seen")
    look(**change)
    assert warned("The cache has seen 2 calibrations")
    assert look(**change, looks=2).certificate.looks == 2
    assert warned("a chance of up to 20% of a false bound")  # declared too late
    look(first=200, looks=2)
    look(first=200, **change, looks=2)
    assert not warned("The cache has seen")


def test_fresh_replies_in_the_same_file_are_a_second_look(run, warned):
    for zero in "", " + 0":
        samples = [sample(k, solution=f"def add(n): return n + {k}{zero}") for k in range(6)]
        run(map(problem, range(6)), samples)
    assert warned("The cache has seen 2 calibrations")


def test_removed_replies_are_noticed_by_a_score_that_reads_one(run, warned):
    run(map(problem, range(6)), [sample(k) for k in range(6) for _ in range(1 + k % 3)])
    assert warned("4 of the 6 problems have fewer than 3 samples")


def test_a_prompt_that_traffic_repeats_is_not_weighed_by_its_frequency(run, warned):
    problems = [*map(problem, range(6)), *(problem(0, task_id=f"again {k}") for k in range(6))]
    run(problems, [sample(k % 7, task_id=one["task_id"]) for k, one in enumerate(problems)])
    assert warned("6 problems repeat others")


def test_auto_takes_its_form_from_the_set_up_and_not_from_the_draw(run, warned, tmp_path):
    bare = [problem(k, prompt=f"Add {k} to a number.") for k in range(5)]
    samples = [sample(k, setup=SETUP | {"n": 2}) for k in range(5)]
    summary = run(bare, samples * 2 + samples[:3], score="auto")
    assert (summary.score_parts, summary.certificate.cap) == (("examples", "agreement"), 1)
    assert scg.Gate.load(tmp_path / "gate.json").file.replies == 2
    assert not warned("another form")
    run(map(problem, range(5)), [sample(0, logprobs=[-1]), *map(sample, range(1, 5))], score="auto")
    assert warned("Only some of the problems have log-probabilities")


def test_a_table_without_tasks_is_warned_of_and_its_groups_count_once(cli, warned, tmp_path):
    def calibrate(text):
        (tmp_path / "t.csv").write_text(text)
        return cli("calibrate", "t.csv", "--out", tmp_path)

    ended = calibrate("score,correct\n" + "1,true\n" * 30)
    assert "Add a `task_id` column" in ended.stderr and "may be false" in ended.stdout
    assert warned("does not name each row's problem")
    ended = calibrate("task_id,score,correct\n" + "".join(f"{k},1,true\n" for k in range(30)))
    assert "independent draws" in ended.stdout and not warned("does not name")
    ended = calibrate("Group;score;correct\n" + "a;1;true\nb;1;true\nA ;1;true\n" * 10)
    assert ended.status == 1 and "of 2 rows" in ended.stdout


@pytest.mark.slow
def test_a_doubtful_reference_is_listed_and_the_decision_lasts(run, warned, tmp_path):
    def fuzzed(faulty="def add(n): return n if n == 2 else n - 1", **options):
        problems = [problem(0, prompt="Add nothing.", canonical_solution=faulty)]
        problems += map(problem, range(1, 6))
        samples = [*map(sample, range(5)), sample(5, False)]
        loose = {"suite": "fuzzed", "tests": 40, "min_pass_rate": 0.5, "max_risk": 0.8}
        return run(problems, samples, **loose | options)

    def decide(decision):
        review = json.loads((tmp_path / "review.json").read_text())
        review["problems"][0] |= {"decision": decision, "note": "seen"}
        (tmp_path / "review.json").write_text(json.dumps(review))

    (doubt,) = fuzzed().doubtful_references
    assert (doubt.task_id, int(doubt.got) - int(doubt.expected)) == ("0", 1)
    assert doubt.input == f"add({doubt.got})"
    assert doubt.input in (tmp_path / "report.html").read_text()
    decide("perhaps")
    with pytest.raises(scg.InputError, match="problem 1: there is no decision 'perhaps'"):
        fuzzed()
    decide("reference-right")
    summary = fuzzed()
    assert (summary.doubtful_references, summary.certificate.wrong) == ((), 2)
    assert not warned("it needs fresh problems")
    decide("Reference wrong")
    for _ in range(2):
        assert fuzzed().uncalibrated == {"0": "its review says reference-wrong"}
        assert warned("it needs fresh problems")
    (tmp_path / "review.json").rename(tmp_path / "kept.json")
    mended = fuzzed("def add(n): return n", review=tmp_path / "kept.json")
    assert (mended.certificate.problems, mended.certificate.wrong) == (6, 1)
    assert warned("it needs fresh problems")
    assert '"note": "seen"' in (tmp_path / "review.json").read_text()


@pytest.mark.parametrize("option", ["missing", "pick", "cap", "looks"])
def test_a_bad_option_is_named_before_any_work(option):
    with pytest.raises(scg.InputError, match=f"{option} is 'many'"):
        scg.run("absent.jsonl", samples="absent.jsonl", **{option: "many"})


@pytest.mark.parametrize(
    ("models", "is_warned"),
    [(["m-2031-01-01"], False), (["other"], True), (["m-1", "m-2"], True)],
)
def test_batch_replies_of_another_model(run, warned, tmp_path, models, is_warned):
    def line(k):
        message = {"content": sample(k)["solution"]}
        body = {"model": models[k % len(models)], "choices": [{"message": message}]}
        return {"custom_id": str(k), "response": {"status_code": 200, "body": body}}

    (setup := tmp_path / "setup.json").write_text(json.dumps(SETUP | {"n": 1}))
    run(map(problem, range(6)), map(line, range(6)), score="examples", setup=setup)
    assert warned("say that they come from") == is_warned


def test_a_setting_for_the_model_is_not_ignored_with_samples(run):
    with pytest.raises(scg.InputError, match="--reasoning-effort says how to ask"):
        run([problem(0)], [sample(0)], sampling={"reasoning_effort": "high"})
