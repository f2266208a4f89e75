# The paper's backbone, for a GPU.
task: reflections
backbone: facebook/bart-large
view: paper
max_length: 512
freeze_embeddings: false
epochs: 4
batch_size: 16
learning_rate: 2.0e-5
evaluations: 8
