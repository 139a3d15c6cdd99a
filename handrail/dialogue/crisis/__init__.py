"""The authored dialogue on the clarify and crisis routes. No language model is involved."""
