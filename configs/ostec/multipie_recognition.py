# Multi-PIE's setting 2.
_base_ = "london_recognition.py"

test_dataloader = dict(dataset=dict(_delete_=True, type="multipie_poses", data_root="multipie"))
