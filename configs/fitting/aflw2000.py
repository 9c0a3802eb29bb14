_base_ = "../_base_/fitting.py"

data_root = "photos/AFLW2000"
test_dataloader = dict(dataset=dict(type="aflw2000"))
test_evaluator = [dict(type="nme"), dict(type="pose")]
