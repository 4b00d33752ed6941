# Dropout × layers, for an LSTM on film dialogue.
# It reads data/cornell/, which holds movie_lines.txt and movie_conversations.txt of the Cornell
# Movie-Dialogs Corpus (Danescu-Niculescu-Mizil and Lee, 2011):
# https://www.cs.cornell.edu/~cristian/Cornell_Movie-Dialogs_Corpus.html
#   sweep run grid --config studies/cornell-lstm.yaml
#   sweep report --split dropout --nested num_layers
# Its full size wants a GPU. On a laptop, add: --hidden-units 64 --embed-size 32 --steps 300
data: ../data/cornell
cell: lstm
optimizer: adagrad
learning-rate: 0.4
dropout: [0.0, 0.2, 0.5]
num-layers: [1, 2, 3]
embed-size: 128
hidden-units: 256
num-sampled: 512
steps: 3000
