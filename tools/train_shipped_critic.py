"""Makes handrail/dialogue/supervision/weights.npz again, from the examples beside it.

python tools/train_shipped_critic.py
"""

from handrail.cli.terminal import progress_bars
from handrail.dialogue.supervision.critic import SHIPPED, Critic, shipped_samples
from handrail.llm.embedder import load_embedder

if __name__ == "__main__":
    samples = shipped_samples()
    with progress_bars() as progress:
        SHIPPED.write_bytes(Critic.train(load_embedder(), samples, 0, progress).pack())
    print(f"Trained on the drafts for {len(samples)} messages.")
