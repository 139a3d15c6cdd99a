from handrail.llm.chat_template import ChatTemplate
from handrail.llm.protocol import Prompt

PROMPT = Prompt(instruction="Be kind.", examples=(), text="/think {{ 7 * 7 }}")
TURNS = "{% for m in messages %}<{{ m.role }}>{{ m.content }}{% endfor %}<assistant>"


def frame(source):
    return ChatTemplate(source, bos="", eos="").frame(PROMPT)


def test_the_date_and_thinking_are_pinned():
    source = "{{ strftime_now('%d %B %Y') }} {{ enable_thinking | default(true) }}" + TURNS
    assert frame(source).before.startswith("01 July 2025 False")


def test_the_template_never_sees_the_message():
    framed = frame(TURNS)
    assert (framed.before, framed.after) == ("<system>Be kind.<user>", "<assistant>")


def test_a_template_with_no_system_role_gets_the_instruction_from_the_user():
    refusal = "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}"
    assert frame(refusal + TURNS).before == "<user>Be kind.\n\n"
