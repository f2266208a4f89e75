# The embedded K-BART: the run of `reflections`, taught which of its own candidates were usable.
task: preferences
backbone: facebook/bart-base
adapter: runs/reflections/adapter
knowledge: {generated: 0.3, both: 0.05, retrieved: 0.05, none: 0.6}
kb: [kb/counseling]
lora_rank: 32
dropout: 0.0
batch_size: 8
learning_rate: 2.5e-4
evaluations: 2
save_every: 30
