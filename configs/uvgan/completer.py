# Tests a whole completer, where the other configs test a generator alone. Choose it by model.completer.type.
_base_ = ["../_base_/default_runtime.py", "../_base_/datasets/uv_shipped.py"]

model = dict(type="completer", completer=dict(type="uvgan"))
train_dataloader = val_dataloader = val_evaluator = None
test_cfg = dict()
custom_hooks = [dict(type="sample_grid")]
