"""Language models: `open_model` finds one, and `sample` gets a task's replies from it."""

from scg.models.protocol import (
    BadPrompt,
    Model,
    Refused,
    Reply,
    Request,
    Response,
    Unavailable,
    Usage,
)
from scg.models.sampling import Dialogue, Sampled, sample
from scg.models.specs import default_setup, open_model
from scg.models.templates import template_for
from scg.prompts.tasks import needs_proposals

__all__ = [
    "BadPrompt",
    "Dialogue",
    "Model",
    "Refused",
    "Reply",
    "Request",
    "Response",
    "Sampled",
    "Unavailable",
    "Usage",
    "default_setup",
    "needs_proposals",
    "open_model",
    "sample",
    "template_for",
]
