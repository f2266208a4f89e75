# The first stage of the embedded COMET. `atomic=0` gives the paper's, which knows ConceptNet alone.
task: comet
backbone: facebook/bart-base
atomic: 25000
lora_rank: 16
dropout: 0.0
batch_size: 128
learning_rate: 1.0e-3
