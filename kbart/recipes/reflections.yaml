# The embedded K-BART. First: kbart build counseling-kb --out kb/counseling
task: reflections
backbone: facebook/bart-base
variant: +Att
view: clean
knowledge: {generated: 0.5, both: 0.1, retrieved: 0.05, none: 0.35}
kb: [kb/counseling]
lora_rank: 32
dropout: 0.0
epochs: 2
batch_size: 16
learning_rate: 8.0e-4
evaluations: 6
