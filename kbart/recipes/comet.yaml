# The embedded COMET. `atomic=0 written=0` gives the paper's, which knows ConceptNet alone.
task: comet
backbone: facebook/bart-base
atomic: 5000
written: 3
lora_rank: 16
batch_size: 128
learning_rate: 1.0e-3
