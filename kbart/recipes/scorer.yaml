# The reflection scorer, for `scorer-balanced` to finish. Its backbone already knows whether one text follows from another.
task: scorer
backbone: cross-encoder/nli-deberta-v3-xsmall
lora_rank: 16
dropout: 0.0
dialogues: 1500
at_most: {mismatched: 0}
learning_rate: 8.0e-4
save_every: 100
