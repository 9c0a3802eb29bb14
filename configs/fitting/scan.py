_base_ = "../_base_/fitting.py"

data_root = "photos/lee_perry_smith"
test_dataloader = dict(dataset=dict(type="scan_renders", data_root="head.obj", yaws_deg=list(range(-90, 91, 15))))
test_evaluator = [dict(type="pose"), dict(type="shape", head_model=dict(type="builtin"))]
