# The embedded scorer: the run of `scorer`, where K-BART's candidates outweigh people's replies, brought back to those.
task: scorer
backbone: cross-encoder/nli-deberta-v3-xsmall
adapter: runs/scorer/adapter
lora_rank: 16
dropout: 0.0
at_most: {written: 1000, judged: 800, pair: 350, annomi: 150, mismatched: 1100}
learning_rate: 5.0e-4
evaluations: 1
