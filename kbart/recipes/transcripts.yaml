# Adapts the embedded model to your own coded transcripts: kbart train transcripts transcripts=sessions.csv
task: reflections
backbone: default
transcripts: transcripts
knowledge: {generated: 0.8, none: 0.2}
lora_rank: 16
epochs: 3
batch_size: 16
learning_rate: 2.0e-4
evaluations: 6
