# Learning rate × embed size × hidden units, for a GRU on film dialogue.
# It reads data/cornell/, which holds movie_lines.txt and movie_conversations.txt of the Cornell
# Movie-Dialogs Corpus (Danescu-Niculescu-Mizil and Lee, 2011):
# https://www.cs.cornell.edu/~cristian/Cornell_Movie-Dialogs_Corpus.html
#   sweep run grid --config studies/cornell-gru.yaml
#   sweep report --split learning_rate --nested hidden_units
# Its full size wants a GPU. On a laptop, add: --hidden-units 32,64 --embed-size 32 --steps 300
data: ../data/cornell
cell: gru
optimizer: adagrad
learning-rate: [0.02, 0.06, 0.2, 0.7]
embed-size: [64, 128]
hidden-units: [128, 256, 512]
num-sampled: 512
steps: 3000
