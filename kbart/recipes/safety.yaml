# The embedded safety classifier.
task: safety
backbone: sentence-transformers/all-MiniLM-L6-v2
lora_rank: 16
epochs: 2
learning_rate: 1.0e-3
save_every: 500
