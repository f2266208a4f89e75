# The embedded reflection scorer.
task: scorer
backbone: sentence-transformers/all-MiniLM-L6-v2
lora_rank: 32
epochs: 3
learning_rate: 7.0e-4
save_every: 500
