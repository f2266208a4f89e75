# The embedded safety classifier. At this rate a run can collapse to one answer, so check its figures.
task: safety
backbone: sentence-transformers/all-MiniLM-L6-v2
lora_rank: 16
ordinary: 2000
epochs: 3
learning_rate: 1.5e-3
save_every: 500
