# Spelling to pronunciation on CMUdict, trained far enough to compare with published systems.
#   sweep run grid --config studies/pronunciation.yaml
#   sweep evaluate --beam 5        # the word error rate is 1 - exact match
cell: lstm
bidirectional: true
num-layers: 2
hidden-units: 160
dropout: [0.1, 0.2]
learning-rate: 0.005
lr-decay: 0.78
steps: 12000
