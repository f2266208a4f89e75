# The embedded safety classifier.
task: safety
backbone: sentence-transformers/all-MiniLM-L6-v2
lora_rank: 16
ordinary: 2000
epochs: 2
evaluations: 2
learning_rate: 1.5e-3
save_every: 500
