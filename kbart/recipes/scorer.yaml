# The embedded reflection scorer.
task: scorer
backbone: sentence-transformers/all-MiniLM-L6-v2
lora_rank: 32
epochs: 2
learning_rate: 1.0e-3
save_every: 500
