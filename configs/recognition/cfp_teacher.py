_base_ = ["cfp.py", "../_base_/models/teacher.py"]

model = dict(recogniser=_base_.teacher)
