_base_ = "cfp.py"

model = dict(recogniser=dict(type="shape"), matchers=dict(_delete_=True, direct=dict(type="direct")))
