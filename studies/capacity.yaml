# How much model does spelling-to-pronunciation need? A few minutes on two cores.
#   sweep run grid --config studies/capacity.yaml
#   sweep report --split hidden_units --nested num_layers
hidden-units: [32, 64, 128]
num-layers: [1, 2]
dropout: [0.0, 0.2]
learning-rate: 5e-3
steps: 1000
