# Spelling to pronunciation on CMUdict, trained far enough to compare with published systems.
#   sweep run grid --config studies/pronunciation.yaml
#   sweep evaluate        # the word error rate is 1 - exact match
cell: lstm
bidirectional: true
num-layers: 2
hidden-units: 192
dropout: [0.1, 0.15]
learning-rate: 0.004
lr-decay: 0.8
steps: 14000
