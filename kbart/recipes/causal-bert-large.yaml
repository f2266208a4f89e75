# The paper's causal classifier, for a GPU. Pass its model folder to `kbart build counseling-kb --causal-model`.
task: causal
backbone: google-bert/bert-large-uncased
health_sentences: false
epochs: 3
learning_rate: 2.0e-5
save_every: 500
