# The embedded reflection scorer. Its backbone already knows how to compare two texts.
task: scorer
backbone: cross-encoder/ms-marco-MiniLM-L6-v2
lora_rank: 32
epochs: 2
learning_rate: 7.0e-4
save_every: 500
