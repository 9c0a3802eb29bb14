# Thresholds that hold each false accept rate among people whom nothing else scores.
_base_ = "../_base_/matching.py"

test_dataloader = dict(dataset=dict(type="impostors", folders=dict(london="val", congress="val")))
