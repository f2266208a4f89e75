# The embedded phrase tagger. Training it needs spaCy's en_core_web_sm.
task: phrases
backbone: sentence-transformers/all-MiniLM-L6-v2
lora_rank: 16
epochs: 5
learning_rate: 2.0e-3
save_every: 500
