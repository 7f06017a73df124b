"""Language models: `open_model` finds one, and `sample` gets a task's replies from it."""

from scg.models.protocol import BadPrompt, Model, Refused, Reply, Request, Response, Unusable, Usage
from scg.models.questions import needs_proposals
from scg.models.sampling import Sampled, sample
from scg.models.specs import default_setup, open_model

__all__ = [
    "BadPrompt",
    "Model",
    "Refused",
    "Reply",
    "Request",
    "Response",
    "Sampled",
    "Unusable",
    "Usage",
    "default_setup",
    "needs_proposals",
    "open_model",
    "sample",
]
