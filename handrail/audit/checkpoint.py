"""A signed statement of the log's size and Merkle root."""

import base64
from typing import Annotated, Literal, Self

import rfc8785
from pydantic import AfterValidator, Field

from handrail.audit.keys import PublicKey, SigningKey
from handrail.audit.merkle import Frontier
from handrail.audit.record import Hash, Time
from handrail.frozen import Frozen


class Checkpoint(Frozen):
    version: Annotated[int, Field(ge=1, le=1)]
    kind: Literal["checkpoint"]
    key: Annotated[str, AfterValidator(lambda written: str(PublicKey.parse(written)))]
    size: Annotated[int, Field(ge=1)]
    root: Hash
    after: Annotated[int, Field(ge=0)]
    """The size at the checkpoint before it, so that none can be dropped unseen."""
    time: Time
    signature: str

    @classmethod
    def sign(cls, key: SigningKey, tree: Frontier, after: int, time: str) -> Self:
        unsigned = cls(
            version=1,
            kind="checkpoint",
            key=str(key.public),
            size=tree.size,
            root=tree.root().hex(),
            after=after,
            time=time,
            signature="",
        )
        return unsigned.but(signature=key.sign(unsigned.statement))

    @property
    def signer(self) -> PublicKey:
        return PublicKey.parse(self.key)

    @property
    def statement(self) -> str:
        """What is signed: a C2SP checkpoint with two extension lines."""
        root = base64.b64encode(bytes.fromhex(self.root)).decode()
        return f"{self.signer.origin}\n{self.size}\n{root}\nafter {self.after}\ntime {self.time}\n"

    @property
    def is_authentic(self) -> bool:
        return self.signer.signed(self.statement, self.signature)

    def line(self) -> bytes:
        return rfc8785.dumps(self.model_dump())

    def note(self) -> str:
        """As a C2SP signed note."""
        signature = base64.b64encode(self.signer.id + bytes.fromhex(self.signature)).decode()
        return f"{self.statement}\n— {self.signer.origin} {signature}\n"
