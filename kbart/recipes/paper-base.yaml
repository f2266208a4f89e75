# The paper's experiment at a size that a CPU can run 60 times. For full fine-tuning: lora_rank=0 learning_rate=5.0e-5
task: reflections
backbone: facebook/bart-base
view: paper
lora_rank: 16
dropout: 0.0
batch_size: 8
learning_rate: 8.0e-4
evaluations: 1
