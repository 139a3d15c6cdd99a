"""Makes handrail/listening/weights.npz again, from the examples beside it.

python tools/train_shipped_ear.py
"""

from handrail.cli.terminal import progress_bars
from handrail.listening.ear import SHIPPED, Ear
from handrail.listening.examples import shipped_examples
from handrail.llm.embedder import load_embedder

if __name__ == "__main__":
    examples = shipped_examples()
    with progress_bars() as progress:
        SHIPPED.write_bytes(Ear.train(load_embedder(), examples, 0, progress).pack())
    print(f"Trained on {len(examples)} examples.")
