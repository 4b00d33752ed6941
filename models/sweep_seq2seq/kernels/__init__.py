"""Operations with hand-written gradients. Each computes what `torch.nn` does, in less time."""
