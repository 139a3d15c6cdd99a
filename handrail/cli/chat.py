"""`handrail chat`."""

from typing import Annotated

import typer

from handrail.cli.serve import open_desk
from handrail.cli.terminal import ModelOption, RegionOption, harmless, locate, tell, typed_lines
from handrail.errors import InputError, OverloadedError, StorageError


def chat(
    language: Annotated[str | None, typer.Option(help="The language to start in.")] = None,
    region: RegionOption = None,
    protocol: Annotated[str | None, typer.Option(help="The protocol to follow.")] = None,
    model: ModelOption = None,
) -> None:
    """Talk in the terminal. Turns are routed and recorded as the service's are."""
    home, settings = locate(model=model, region=region, language=language, protocol=protocol)
    from handrail.service.handoff import delivering
    from handrail.storage.desk import UnrecordedError
    from handrail.storage.housekeeping import housekeeping

    desk = open_desk(home, settings)
    session_id, token = desk.open_session()
    tell(
        "This is an AI prototype, not an emergency service. If you are in danger, call your local "
        "emergency number.\nThe conversation is recorded. Type /quit or press Ctrl-D to leave."
    )
    with housekeeping(desk.store, settings), delivering(desk):
        for message in typed_lines():
            try:
                reply = desk.answer(session_id, token, message).turn.reply
            except UnrecordedError as error:
                tell(f"This turn was not recorded. {error}")
                print(f"\n{harmless(error.reply)}\n", flush=True)
                continue
            except (InputError, OverloadedError, StorageError) as error:
                tell(str(error))
                continue
            print(f"\n{harmless(reply.text)}")
            for passage in reply.evidence:
                print(harmless(f"  [{passage.citation}]"))
            print(flush=True)
