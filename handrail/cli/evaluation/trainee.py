"""A person at the terminal, in a counselor's place."""

from dataclasses import dataclass

from handrail.cli.terminal import harmless, tell, typed_lines
from handrail.eval.case import MAX_TEXT_CHARACTERS, Response


@dataclass
class Trainee:
    sessions: int = 0
    has_left: bool = False

    def open_session(self) -> bool:
        self.sessions += 1
        if not self.has_left:
            tell(f"\nSession {self.sessions}" + (", a week later" if self.sessions > 1 else ""))
        return not self.has_left

    def reply(self, message: str) -> Response | None:
        print(f"\nPatient: {harmless(message)}\n", flush=True)
        try:
            typed = next(typed_lines(), None)
        except KeyboardInterrupt:
            typed = None
        self.has_left = typed is None
        if typed is None or typed == "/end":
            return None
        return Response(
            id=str(self.sessions),
            reply=typed.encode(errors="replace").decode()[:MAX_TEXT_CHARACTERS],
        )
