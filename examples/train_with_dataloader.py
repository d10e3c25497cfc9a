"""Train a tiny CTC lip reader from a PyTorch DataLoader. It shows the plumbing, and is no baseline.

python examples/train_with_dataloader.py DATASET
"""

import sys

import torch
from torch import nn
from torch.utils.data import DataLoader

import avir_prep

train = avir_prep.open_dataset(sys.argv[1])["train"]
train = train[[bool(clip.spoken_text) for clip in train]]
loader = DataLoader(train, batch_size=8, shuffle=True, collate_fn=avir_prep.collate)

characters = sorted({character for clip in train for character in clip.spoken_text})
tokens = {character: number for number, character in enumerate(characters, 1)}  # 0 is CTC's blank.
front = nn.Sequential(nn.Conv3d(1, 16, 5, (1, 4, 4), 2), nn.ReLU(), nn.AdaptiveAvgPool3d((None, 4, 4)))
back = nn.Linear(16 * 4 * 4, len(tokens) + 1)
optimiser = torch.optim.Adam([*front.parameters(), *back.parameters()])

for epoch in range(1, 4):
    losses = []
    for batch in loader:
        frames = torch.from_numpy(batch["rgb"]) / 255  # (B, T, H, W), and 3 more unless it is grey.
        grey = frames.mean(-1) if frames.ndim == 5 else frames
        features = front(grey[:, None]).permute(2, 0, 1, 3, 4).flatten(2)  # (T, B, 256)
        texts = batch["spoken_text"]
        loss = nn.functional.ctc_loss(
            back(features).log_softmax(-1),
            torch.tensor([tokens[character] for text in texts for character in text]),
            torch.from_numpy(batch["lengths"]),
            torch.tensor([len(text) for text in texts]),
            zero_infinity=True,
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    print(f"Epoch {epoch}: loss {sum(losses) / len(losses):.2f}")
