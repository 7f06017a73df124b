"""`scg generate`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from scg.cli import options
from scg.cli.terminal import count, emit_json, progress_bar, say, warn, warn_some
from scg.errors import EnvironmentFault
from scg.models import specs

if TYPE_CHECKING:
    from scg.pipeline.generate import Generation


Model = Annotated[
    str, Option("--model", help="openai:NAME, gemini:NAME or hf:NAME_OR_FOLDER.", metavar="SPEC")
]
Replies = Annotated[int, Option("-n", help="Replies for each problem.")]
Temperature = Annotated[float, Option("--temperature", help="Sampling temperature.")]
TopP = Annotated[float, Option("--top-p", help="Nucleus sampling.")]
MaxTokens = Annotated[
    int | None,
    Option(
        "--max-tokens",
        help="Longest reply, with any thinking.",
        show_default=f"{specs.MAX_TOKENS}, plus the thinking budget, or "
        f"{specs.MAX_TOKENS + specs.THINKING_TOKENS} with a reasoning effort",
    ),
]
System = Annotated[str | None, Option("--system", help="A system message for every request.")]
ReasoningEffort = Annotated[
    str | None,
    Option("--reasoning-effort", help="How hard the model thinks: none, low, medium, high..."),
]
ThinkingBudget = Annotated[
    int | None, Option("--thinking-budget", help="Tokens that the model may spend on thinking.")
]
ExtraBody = Annotated[
    str | None, Option("--extra-body", help="More fields for every request.", metavar="JSON")
]
Template = Annotated[
    str | None,
    Option(
        "--template",
        help="The message, with {prompt} for the prompt.",
        show_default="one that suits the problems",
    ),
]
Strategy = Annotated[
    str | None,
    Option(
        "--strategy",
        help="consensus, codet, ldb or sfs: how to get the reply that is served.",
        show_default="the first reply",
    ),
]
Budget = Annotated[
    int | None,
    Option(
        "--budget",
        help="Model calls that the strategy may spend on a problem, with the -n first replies.",
        show_default="n + 5 for codet, n + 10 for ldb, n + 15 for sfs",
    ),
]
Asserts = Annotated[
    bool, Option("--asserts", help="Also ask the model for tests, which the score codet needs.")
]
Verbal = Annotated[
    bool, Option("--verbal", help="Also ask the model how likely its first reply is to be right.")
]
Concurrency = Annotated[int, Option("--concurrency", help="Requests under way at once.")]
Timeout = Annotated[float, Option("--timeout", help="Seconds to wait for a server's answer.")]
MaxCalls = Annotated[int | None, Option("--max-calls", help="Stop before more replies than this.")]
MaxTotalTokens = Annotated[
    int | None,
    Option("--max-total-tokens", help="Stop before more prompt and completion tokens than this."),
]
DryRun = Annotated[bool, Option("--dry-run", help="Only say how many calls and tokens it takes.")]
Batch = Annotated[
    bool, Option("--batch", help="Write the requests for OpenAI's Batch API, and send none.")
]


def sampling_flags(
    n: Replies = specs.N,
    base_url: options.BaseUrl = None,
    temperature: Temperature = specs.TEMPERATURE,
    top_p: TopP = specs.TOP_P,
    max_tokens: MaxTokens = None,
    template: Template = None,
    system: System = None,
    reasoning_effort: ReasoningEffort = None,
    thinking_budget: ThinkingBudget = None,
    extra_body: ExtraBody = None,
    verbal: Verbal = False,
    asserts: Asserts = False,
    budget: Budget = None,
    concurrency: Concurrency = specs.CONCURRENCY,
    timeout: Timeout = specs.TIMEOUT,
    max_calls: MaxCalls = None,
    max_total_tokens: MaxTotalTokens = None,
) -> None:
    """The flags for `Sampling`, which `run` takes too."""


@options.with_shared_flags(
    sampling_flags, only=("language", "reference", "instruction", "seed", *options.SANDBOX_FLAGS)
)
def generate(
    problems: options.Problems,
    model: Model,
    strategy: Strategy = None,
    dry_run: DryRun = False,
    batch: Batch = False,
    out: options.Out = options.DEFAULT_OUT,
    json: options.Json = False,
    **shared: Any,
) -> None:
    """Get a model's replies to each problem, with log-probabilities."""
    from scg.pipeline import generate as workflow

    with progress_bar() as progress:
        shared |= {"strategy": strategy, "dry_run": dry_run, "batch": batch, "progress": progress}
        result = workflow.generate(problems, model=model, out=out, **shared)
    if json:
        emit_json(result)
    elif dry_run:
        say(f"This would take {result.estimate}.")
    elif batch:
        say(f"Wrote {result.path}. It takes {result.estimate}.")
        say(f"Give the batch's output to `scg run --samples FILE --setup {out / 'setup.json'}`.")
    else:
        usage = result.usage
        say(f"Wrote {count(result.replies, 'sample')} for {count(result.tasks, 'problem')}.")
        say(
            f"Used {usage.prompt_tokens:,} prompt and {usage.completion_tokens:,} completion "
            f"tokens in {count(usage.requests, 'request')}; {result.cached:,} of the samples "
            "came from the cache."
        )
        if result.calls:
            say(spending(strategy, result))
        say(f"Samples: {result.path}")
    skipped = (f"Skipped {task_id}: {reason}" for task_id, reason in result.skipped.items())
    warn_some(skipped, rest="the output of --json")
    if not (dry_run or batch):
        report_faults(result)


def spending(strategy: str | None, result: "Generation") -> str:
    calls = result.calls or 0
    cached = "counting any from the cache" if result.usage.requests else "all from the cache"
    each = calls / result.tasks
    return f"{strategy} spent {count(calls, 'model call')}, {each:.1f} a problem, {cached}."


def report_faults(result: "Generation") -> None:
    """Warn of what the model would not do, and raise EnvironmentFault if any task failed."""
    setup = result.setup
    for flag, value in (("--temperature", setup.temperature), ("--top-p", setup.top_p)):
        if value is None:
            warn(f"The model refused {flag}, so its own setting was used.")
    if missing := result.replies - result.with_logprobs:
        warn(f"{missing:,} of {result.replies:,} samples came without log-probabilities.")
    if result.truncated:
        warn(
            f"{result.truncated:,} of {result.replies:,} samples were cut off at "
            f"--max-tokens {setup.max_tokens}."
        )
    if result.blocked:
        warn(
            f"{result.blocked:,} of {result.replies:,} samples were blocked by the provider, and "
            "count as having no code. Their `finish_reason` says why."
        )
    by_reason: dict[str, list[str]] = {}
    for task_id, reason in result.failed.items():
        by_reason.setdefault(reason, []).append(task_id)
    for reason, ids in by_reason.items():
        more = f" and {len(ids) - 10:,} more" if len(ids) > 10 else ""
        warn(f"{', '.join(ids[:10])}{more}: {reason}")
    if result.failed:
        raise EnvironmentFault(
            f"{count(len(result.failed), 'problem')} got no samples. Run the same command again: "
            "the replies that arrived are cached."
        )
