"""A passage that bears on what the person said."""

from handrail.guidelines_index.passage import Excerpt


class Evidence(Excerpt):
    score: float
