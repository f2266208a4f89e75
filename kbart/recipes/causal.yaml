# The embedded causal classifier.
task: causal
backbone: sentence-transformers/all-MiniLM-L6-v2
lora_rank: 16
epochs: 2
learning_rate: 7.0e-4
save_every: 500
