"""The Responsible Agent, which checks every sentence that the model drafts."""
