# The embedded K-BART. First: kbart build counseling-kb --out kb/counseling
task: reflections
backbone: facebook/bart-base
variant: +Att
view: clean
knowledge: {generated: 0.55, both: 0.12, retrieved: 0.08, none: 0.25}
kb: [kb/counseling]
lora_rank: 32
epochs: 4
batch_size: 16
learning_rate: 6.0e-4
evaluations: 8
