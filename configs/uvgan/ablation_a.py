# Row (a): the L1 loss alone, and no mirrored input.
_base_ = "ablation_b.py"

model = dict(generator=dict(mirror=False))
