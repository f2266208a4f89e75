# The paper's experiment at a size that a CPU can run.
task: reflections
backbone: facebook/bart-base
view: paper
epochs: 2
batch_size: 8
learning_rate: 5.0e-5
