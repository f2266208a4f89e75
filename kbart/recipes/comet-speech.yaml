# The embedded COMET: the run of `comet`, taught the phrases that clients use.
task: comet
backbone: facebook/bart-base
adapter: runs/comet/adapter
atomic: 25000
sample: 5000
written: 2
min_confidence: 0.4
lora_rank: 16
dropout: 0.0
batch_size: 64
learning_rate: 7.0e-4
evaluations: 1
