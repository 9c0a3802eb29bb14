# The same three on the first pairs of each kind in each of CFP-FP's folds.
_base_ = "london_recognition.py"

test_dataloader = dict(dataset=dict(_delete_=True, type="cfp", data_root="cfp-dataset", tests=["FP"], pairs=10))
