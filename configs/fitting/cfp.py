_base_ = "../_base_/fitting.py"

data_root = "photos/cfp-dataset/Data"
# The first 80 people are for finding faults, and are not reported on.
test_dataloader = dict(dataset=dict(type="cfp_profiles", people=(81, 500)))
test_evaluator = [dict(type="nme"), dict(type="pose")]
