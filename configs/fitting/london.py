_base_ = "../_base_/fitting.py"

data_root = "photos/london"
test_dataloader = dict(dataset=dict(type="london", split="test"))
test_evaluator = [dict(type="nme"), dict(type="pose"), dict(type="shape", head_model=dict(type="builtin"))]
